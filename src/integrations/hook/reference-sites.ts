import type { Link } from "../../session/values.js";

/**
 * Registries, manuals and code hosts. An outsider can publish on some of these, but cannot read the addresses that they
 * are asked for. So no site belongs here that runs its users' code or shows them its logs.
 */
const HOSTS = new Set(
  `github.com api.github.com raw.githubusercontent.com docs.github.com stackoverflow.com en.wikipedia.org
  npmjs.com registry.npmjs.org pypi.org crates.io docs.rs pkg.go.dev rubygems.org packagist.org nuget.org hexdocs.pm pub.dev
  central.sonatype.com repo1.maven.org nvd.nist.gov cve.org rfc-editor.org datatracker.ietf.org w3.org
  developer.mozilla.org nodejs.org typescriptlang.org docs.python.org peps.python.org go.dev doc.rust-lang.org
  docs.oracle.com kotlinlang.org php.net ruby-doc.org en.cppreference.com man7.org git-scm.com
  learn.microsoft.com developer.apple.com developer.android.com docs.aws.amazon.com kubernetes.io docs.docker.com
  postgresql.org sqlite.org react.dev nextjs.org vuejs.org angular.dev eslint.org docs.djangoproject.com
  guides.rubyonrails.org docs.spring.io`.split(/\s+/),
);

/** A second address, which such a site might redirect to, or a part that only the shell knows. */
const LEADS_ELSEWHERE = /\/\/|%2f|%5c|[\\$]|redirect|return_?to/i;

/** Whether reading this address can tell an outsider nothing, whatever its path holds. */
export function isReference({ host, rest }: Link): boolean {
  return HOSTS.has(host) && !LEADS_ELSEWHERE.test(rest);
}
