import { ModelrigError } from "../base/errors.js";
import { isLoopback } from "../base/http.js";
import type { Env, ProviderConfig } from "../base/rig-config.js";
import { didYouMean } from "../base/suggest.js";
import { isProfileName, PROFILE_NAMES, PROFILES, PROVIDER_NAMES, type Profile, type ProfileName } from "./providers.js";

/** Where one provider's calls go, and with what key. */
export interface Endpoint {
  provider: string;
  profileName: ProfileName;
  profile: Profile;
  baseUrl: URL;
  /** The variable or rig.yaml key that sets `baseUrl`, for error messages. */
  urlSetting: string;
  isLoopback: boolean;
  key: string | undefined;
  /** Absent for an endpoint that is declared without a key. */
  keyVariable: string | undefined;
  /** Holds the proxy variables. */
  env: Env;
}

export function resolveEndpoint(provider: string, providers: Record<string, ProviderConfig>, env: Env): Endpoint {
  const known = [...new Set([...PROVIDER_NAMES, ...Object.keys(providers)])];
  if (!known.includes(provider)) {
    throw new ModelrigError(
      "model/unknown-provider",
      `Unknown provider \`${provider}\` (${didYouMean(provider, known)}). Declare other endpoints under \`providers\` in rig.yaml.`,
    );
  }
  const config = providers[provider] ?? {};
  const profileName = config.profile ?? (isProfileName(provider) ? provider : "openai-compatible");
  if (!isProfileName(profileName)) {
    throw new ModelrigError(
      "model/unknown-profile",
      `Provider \`${provider}\` has the unknown profile \`${profileName}\` (${didYouMean(profileName, PROFILE_NAMES)}).`,
    );
  }
  const profile: Profile = PROFILES[profileName];

  const urlVariable = urlVariableOf(provider);
  const movedTo = config.base_url ?? (env[urlVariable]?.trim() || undefined);
  const urlSetting = config.base_url ? `providers.${provider}.base_url` : urlVariable;
  const baseUrl = parseBaseUrl(movedTo ?? profile.baseUrl, urlSetting);
  if (profileName === "ollama" && baseUrl.pathname === "/") baseUrl.pathname = "/v1";

  // An endpoint that only borrows a vendor's dialect must not be sent that vendor's key.
  const keyOwner: Profile | undefined = isProfileName(provider) ? PROFILES[provider] : movedTo ? undefined : profile;
  const keyVariables = config.api_key_env ? [config.api_key_env] : (keyOwner?.keyVariables ?? []);
  const keyVariable = keyVariables.find((name) => env[name]?.trim()) ?? keyVariables[0];
  const key = (keyVariable && env[keyVariable]?.trim()) || undefined;
  return {
    provider,
    profileName,
    profile,
    baseUrl,
    urlSetting,
    isLoopback: isLoopback(baseUrl),
    key,
    keyVariable,
    env,
  };
}

/** All that decides where calls go and in which dialect. Keys and prices are left out: they don't change a reply. */
export function endpointSettings(providers: Record<string, ProviderConfig>, env: Env): unknown[] {
  return [...new Set([...PROVIDER_NAMES, ...Object.keys(providers).sort()])].map((name) => {
    const { base_url = env[urlVariableOf(name)], profile, untrusted_block } = providers[name] ?? {};
    return [name, base_url, profile, untrusted_block];
  });
}

function urlVariableOf(provider: string): string {
  return `${provider.toUpperCase().replace(/[^A-Z0-9]/g, "_")}_BASE_URL`;
}

function parseBaseUrl(text: string | undefined, setting: string): URL {
  const url = URL.parse(text ?? "");
  if (url?.protocol === "http:" || url?.protocol === "https:") return url;
  // The value may hold a password, so it isn't quoted.
  throw new ModelrigError("model/bad-base-url", `Set ${setting} to a URL that starts with http:// or https://.`);
}
