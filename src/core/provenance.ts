/** From most to least trusted. */
export const TIERS = ["trusted", "semi", "untrusted"] as const;
export type Tier = (typeof TIERS)[number];

export const DEFAULT_TIERS = {
  template: "trusted",
  variable: "semi",
  search: "untrusted",
  tool_result: "untrusted",
  proxy_user: "untrusted",
} as const satisfies Record<string, Tier>;
export type Source = keyof typeof DEFAULT_TIERS;
