import { ModelrigError } from "../base/errors.js";
import { isLoopback } from "../base/http.js";
import type { Env, ProviderConfig } from "../base/rig-config.js";
import { didYouMean } from "../base/suggest.js";
import { parseHttpUrl } from "../base/text.js";
import {
  isProfileName,
  knownProviders,
  PROFILE_NAMES,
  PROFILES,
  PROVIDER_NAMES,
  type Profile,
  type ProfileName,
} from "./providers.js";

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
  /** The provider's entry in rig.yaml. */
  config: ProviderConfig;
  /** On a platform that has regions. */
  region: string | undefined;
  /** Holds the proxy variables, and a platform's credentials. */
  env: Env;
}

export function resolveEndpoint(provider: string, providers: Record<string, ProviderConfig>, env: Env): Endpoint {
  const known = knownProviders(providers);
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
  const platform = profile.platform && PLATFORMS[profile.platform];
  const movedBy = [urlVariable, platform?.urlVariable].find((name) => name && env[name]?.trim());
  const movedTo = config.base_url ?? (movedBy && env[movedBy]?.trim());
  const urlSetting = config.base_url
    ? `providers.${provider}.base_url`
    : (movedBy ?? platform?.urlVariable ?? urlVariable);
  const region = findRegion(provider, config, env, platform?.regionVariables, movedTo === undefined);
  const baseUrl = parseBaseUrl(movedTo ?? profile.baseUrl ?? platform?.url?.(region ?? "", env), urlSetting);
  if (profileName === "ollama" && baseUrl.pathname === "/") baseUrl.pathname = "/v1";

  // An endpoint that only borrows a vendor's dialect must not be sent that vendor's key.
  const keyOwner: Profile | undefined = isProfileName(provider) ? PROFILES[provider] : movedTo ? undefined : profile;
  const keyVariables = config.api_key_env ? [config.api_key_env] : (keyOwner?.keyVariables ?? []);
  const keyVariable = keyVariables.find((name) => env[name]?.trim()) ?? keyVariables[0];
  const key = (keyVariable && env[keyVariable]?.trim()) || undefined;
  const address = { baseUrl, urlSetting, isLoopback: isLoopback(baseUrl), region };
  return { provider, profileName, profile, ...address, key, keyVariable, config, env };
}

export const AUTH_HEADERS = ["authorization", "x-api-key", "api-key"];

/** The variable to set, if calls cannot be made without it. A platform signs in by role, and a header may hold the key. */
export function findMissingKey({ key, keyVariable, isLoopback, profile, config }: Endpoint): string | undefined {
  const hasHeader = Object.keys(config.headers ?? {}).some((name) => AUTH_HEADERS.includes(name.toLowerCase()));
  return key || isLoopback || profile.platform || hasHeader ? undefined : keyVariable;
}

interface Platform {
  /** The variable that the platform's own tools read. */
  urlVariable: string;
  regionVariables?: string[];
  url?(region: string, env: Env): string | undefined;
}

const AWS_REGION = ["AWS_REGION", "AWS_DEFAULT_REGION"];
const VERTEX_HOSTS: Record<string, string> = { global: "aiplatform", us: "aiplatform.us.rep", eu: "aiplatform.eu.rep" };

const PLATFORMS: Record<NonNullable<Profile["platform"]>, Platform> = {
  azure: { urlVariable: "AZURE_OPENAI_ENDPOINT" },
  bedrock: {
    urlVariable: "ANTHROPIC_BEDROCK_BASE_URL",
    regionVariables: AWS_REGION,
    url: (region) => `https://bedrock-runtime.${region}.amazonaws.com`,
  },
  "bedrock-mantle": {
    urlVariable: "ANTHROPIC_BEDROCK_MANTLE_BASE_URL",
    regionVariables: AWS_REGION,
    url: (region) => `https://bedrock-mantle.${region}.api.aws/anthropic`,
  },
  foundry: {
    urlVariable: "ANTHROPIC_FOUNDRY_BASE_URL",
    url: (_region, { ANTHROPIC_FOUNDRY_RESOURCE: name }) => name && `https://${name}.services.ai.azure.com/anthropic`,
  },
  vertex: {
    urlVariable: "ANTHROPIC_VERTEX_BASE_URL",
    regionVariables: ["CLOUD_ML_REGION"],
    url: (region) => `https://${VERTEX_HOSTS[region] ?? `${region}-aiplatform`}.googleapis.com/v1`,
  },
};

/** There is no default region: where patient data goes is for the user to say. */
function findRegion(
  provider: string,
  config: ProviderConfig,
  env: Env,
  variables: string[] | undefined,
  isNeeded: boolean,
) {
  if (!variables) return undefined;
  const region = config.region ?? variables.map((name) => env[name]?.trim()).find(Boolean);
  if (region === undefined ? !isNeeded : /^[a-z0-9-]+$/.test(region)) return region;
  const remedy = `Set ${variables[0]}, or providers.${provider}.region in rig.yaml, to a region's name.`;
  throw new ModelrigError("model/bad-region", remedy);
}

/** All that decides where calls go and in which dialect. Keys and prices are left out: they don't change a reply. */
export function endpointSettings(providers: Record<string, ProviderConfig>, env: Env): unknown[] {
  return [...new Set([...PROVIDER_NAMES, ...Object.keys(providers).sort()])].map((name) => {
    const { api_key_env: _key, prices: _prices, ...settings } = providers[name] ?? {};
    const platform = PLATFORMS[(settings.profile ?? name) as keyof typeof PLATFORMS] as Platform | undefined;
    const variables = [urlVariableOf(name), platform?.urlVariable ?? [], platform?.regionVariables ?? []].flat();
    return [name, settings, variables.map((variable) => env[variable])];
  });
}

function urlVariableOf(provider: string): string {
  return `${provider.toUpperCase().replace(/[^A-Z0-9]/g, "_")}_BASE_URL`;
}

function parseBaseUrl(text: string | undefined, setting: string): URL {
  const url = parseHttpUrl(text ?? "");
  if (url) return url;
  // The value may hold a password, so it isn't quoted.
  throw new ModelrigError("model/bad-base-url", `Set ${setting} to a URL that starts with http:// or https://.`);
}
