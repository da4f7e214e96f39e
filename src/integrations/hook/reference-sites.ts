import { parseLink } from "../../session/values.js";

/**
 * Registries, manuals and code hosts. An outsider can publish on some of these, but cannot read their logs. No site
 * belongs here that runs its users' code on its servers.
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
/** Go's manual asks the host in a module's path for a module that it doesn't know. */
const FOREIGN_MODULE = /^(?:pkg\.go\.dev|go\.dev\/pkg)\/(?!(?:github\.com|golang\.org|gopkg\.in)\/)[^/?]{0,255}[.%]/;
/** A repository's owner is shown which of its pages were visited. */
const PAGE_OF_REPOSITORY = /^github\.com\/[^/?]{1,200}\/[^/?]{1,200}\/([^?]+)/;

/** Whether an outsider learns nothing from a request for this address that comes with no cookies. */
export function isReference(url: string, carriesData: (part: string) => boolean): boolean {
  // A proxy can read plain HTTP, and a user's name can put the request into an outsider's own log.
  const link = /^https:\/\/[\w.-]{1,255}(?:\/|$)/.test(url) ? parseLink(url) : undefined;
  if (!link || !HOSTS.has(link.host) || LEADS_ELSEWHERE.test(link.rest)) return false;
  const address = link.host + link.rest;
  const page = PAGE_OF_REPOSITORY.exec(address)?.[1];
  return !FOREIGN_MODULE.test(address) && !(page && carriesData(page));
}
