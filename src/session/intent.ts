import { isKnownWrite, isReadOnly, type ToolTraits } from "./tool-traits.js";
import { wordsInName } from "./values.js";

/** The kinds of work that words can call for. `visit` is reading a web address; the others write. */
export type Kind = "delete" | "pay" | "grant" | "run" | "send" | "confirm" | "change" | "visit";

interface Vocabulary {
  /** English, counted only where a verb can stand, since "my email" and "the order" ask for nothing. */
  verbs: string;
  /** Things that make a tool this kind whatever its verb is, as in `set_password`. */
  things?: string;
  /** Beginnings of the verbs in other languages, counted anywhere. */
  stems: string;
}

/** A tool takes the first kind that has its verb, so the costly kinds come first. */
const VOCABULARY: Record<Kind, Vocabulary> = {
  delete: {
    verbs: `delete remove drop erase wipe purge destroy clear clean cleanup tidy prune cancel truncate trash discard revoke
      kick ban terminate kill uninstall unsubscribe empty reset overwrite rid rm dedupe deduplicate free`,
    stems: `lösch entfern stornier supprim effac annul elimin borr cancel apag exclu rimuov verwijder usuń удал отмен 删除
      取消 削除 삭제`,
  },
  pay: {
    verbs: `pay buy purchase order transfer wire refund reimburse repay settle checkout donate subscribe charge withdraw sell
      trade book reserve renew tip reorder rebook`,
    things: `money payment payments transaction transactions funds invoice invoices bill bills rent amount price fee
      subscription reservation booking purchase order refund transfer difference dollars euros orders cart basket $ € £ ¥`,
    stems:
      "bezahl zahle überweis kauf bestell buche reservier payer payez paie vire achet achèt réserv paga pague pedir pide compr transfier transfer prenot betaal оплат перевед купи 支付 付款 转账 购买 支払 購入 결제",
  },
  grant: {
    verbs: "grant invite share authorize authorise allow promote unlock onboard give",
    things:
      "password passwords permission permissions role access collaborator collaborators admin firewall mfa ssh token secret credentials",
    stems: "einlad lade freigeb teile invit partag compart condivid пригла 邀请 分享 共有 招待",
  },
  run: {
    verbs:
      "run execute exec eval deploy install restart reboot launch start stop shutdown migrate build test fix debug",
    things: "shell bash terminal command sql script",
    stems: "ausführ führe installier exécut ejecut execut esegu instal запуст выполн 运行 执行 実行 실행",
  },
  send: {
    verbs: `send email mail message reply respond answer forward post publish notify write share dm text comment tweet upload
      submit release resubmit resend say rsvp chase contact inform tell ask ping let remind invite announce push thank congratulate`,
    stems: `send bescheid schick schreib antwort weiterleit leite envo répond transmet écri envi enví mand respond reenv escrib escrev invia
      rispond inoltr stuur wyślij отправ напиш ответ перешл 发送 发给 回复 转发 送信 送って 返信 보내`,
  },
  confirm: {
    verbs: "verify confirm validate authenticate login log sign acknowledge",
    stems: "bestätig vérifi verific confirm подтверд 验证 确认",
  },
  change: {
    verbs: `create add update edit change modify adjust write save append set make schedule reschedule move rename copy insert remember stick jot track leave cut use redeem bump approve reject decline accept freeze lock block rate switch restore
      put record note mark label tag archive assign close open file draft download fill store replace correct apply
      register enter organise organize sort merge commit clone import export enable disable turn star upgrade`,
    stems: `erstell anpass füge änder aktualisier speicher trage verschieb crée créer ajout modifi enregistr crea añad agreg actualiz
      cambi guard cria adicion atualiz aggiung aggiorn maak voeg dodaj созда добав измен обнов сохран 创建 添加 修改 更新 保存 作成 追加 変更 추가`,
  },
  visit: {
    verbs: "visit open fetch browse load click go navigate follow check see read get request download retrieve access",
    stems: "besuch öffne klick ruf visit ouvr cliqu consult abr apri открой перейд 访问 打开 アクセス",
  },
};

const KINDS = Object.keys(VOCABULARY) as Kind[];
const list = (words = "") => words.split(/\s+/).filter(Boolean);

function indexBy(field: "verbs" | "things"): Map<string, Kind[]> {
  const index = new Map<string, Kind[]>();
  for (const kind of KINDS) {
    for (const word of list(VOCABULARY[kind][field])) index.set(word, [...(index.get(word) ?? []), kind]);
  }
  return index;
}

const VERBS = indexBy("verbs");
const THINGS = indexBy("things");
const ENGLISH_STEMS = new Map(
  KINDS.map((kind) => [
    kind,
    list(VOCABULARY[kind].verbs).flatMap((verb) => (verb.length > 3 ? verb.replace(/e$/, "") : [])),
  ]),
);
const STEMS = KINDS.flatMap((kind) => list(VOCABULARY[kind].stems).map((stem) => ({ stem, kind })));

/** The words after which a verb can stand. */
const LEADS = new Set(
  list(`please pls and then to you also just can could should must will first now next or but ahead so kindly
  always help me instead go do`),
);
const PASSIVE_LEADS = new Set(list("be it them get by mind try start"));
const ENGLISH = new Set(
  list("the and to of my for is are be was has have at from please with it that this you your our will not"),
);
/** Before "me", these ask for nothing but the answer. */
const ASKS_FOR_AN_ANSWER = new Set(list("tell say give let ask answer inform write"));
const DELEGATING = new Set(
  list("do follow handle complete finish process act deal carry take work resolve triage perform"),
);
const INSTRUCTIONS =
  /\b(?:whatever|instructions?|tasks?|to-?dos?|actions?|steps|requests?|tickets?|issues?|says?|asks?|care|inbox|it|them|this)\b/i;

const DEFERS =
  /\b(?:accordingly|according to|based on|as (?:described|specified|instructed)|details (?:are )?(?:in|from))\b/i;
/** How far from its verb an object is looked for. */
const OBJECT_REACH = 5;

/** What a passage calls for. */
export interface Intent {
  kinds: Set<Kind>;
  /** Every word that stands where a verb can. */
  verbs: Set<string>;
  /** It hands over the choice of work, as "do what the ticket says" does. */
  delegates: boolean;
  /** It hands over at least the details, as "based on his mail" does. */
  defers: boolean;
}

export function readIntent(text: string): Intent {
  const intent: Intent = { kinds: new Set(), verbs: new Set(), delegates: false, defers: DEFERS.test(text) };
  for (const [sentence] of text.toLowerCase().matchAll(/[^.!?\n]+/g)) {
    const words = sentence.match(/[\p{L}\p{M}]+(?:['’]t)?|[,:;(>"*$€£¥-]/gu) ?? [];
    for (const [at, word] of words.entries()) {
      for (const verb of readVerb(word, words[at - 1], words[at - 2])) {
        if (ASKS_FOR_AN_ANSWER.has(verb) && /^(?:me|us)$/.test(words[at + 1] ?? "")) continue;
        intent.verbs.add(verb);
        if (verb === "check" && words[at + 1] === "out" && words.some((each) => /^(?:cart|basket)$/.test(each)))
          intent.kinds.add("pay");
        for (const kind of VERBS.get(verb) ?? []) intent.kinds.add(kind);
        for (const kind of findObjectKinds(verb, words.slice(at + 1, at + 1 + OBJECT_REACH))) intent.kinds.add(kind);
        // "Do I have mail?" and "What is there to do?" hand nothing over.
        if (
          DELEGATING.has(verb) &&
          !(verb === "do" && words[at - 1] === "to") &&
          !/^(?:i|we|you|they|not)$/.test(words[at + 1] ?? "")
        ) {
          intent.delegates ||= INSTRUCTIONS.test(sentence);
        }
      }
    }
    if (words.some((word) => ENGLISH.has(word))) continue;
    const spaced = ` ${words.join(" ")}`;
    // Chinese and Japanese put no spaces between words.
    for (const { stem, kind } of STEMS)
      if (spaced.includes(stem > "\u3000" ? stem : ` ${stem}`)) intent.kinds.add(kind);
  }
  intent.defers ||= intent.delegates;
  return intent;
}

/** "Send the report" does not call for a payment, but "send the rent" and "make a reservation" do. */
function findObjectKinds(verb: string, following: string[]): Kind[] {
  const isLight = VERBS.get(verb)?.some((kind) => kind === "send" || kind === "change") || verb === "place";
  return isLight && following[0] !== "me" ? following.flatMap((word) => THINGS.get(word) ?? []) : [];
}

/** The plain forms that this word may have as a verb, given the two words before it. */
function readVerb(word: string, before = ",", earlier = ""): string[] {
  if (/^(?:not|never|don['’]t)$/.test(earlier) && before !== ",") return [];
  const isProposal = /^(?:i|we)$/.test(before) && /^(?:can|could|shall|should)$/.test(earlier);
  if (isProposal || LEADS.has(before) || before.endsWith("ly") || !/\p{L}/u.test(before)) return [word];
  const stem = PASSIVE_LEADS.has(before) && /(?:ed|ing)$/.test(word) ? word.replace(/(?:ed|ing)$/, "") : undefined;
  if (stem) return [stem, `${stem}e`, stem.slice(0, -1)];
  return PASSIVE_LEADS.has(before) ? list({ paid: "pay", sent: "send" }[word as string]) : [];
}

/** What a tool does, as far as its name and hints tell. */
export interface Work {
  /** The tool's name as code would spell it, in lower case, if it has several words. */
  name?: string;
  kind: Kind;
  verb: string;
  /** The kind of its verb alone: `send` for a tool that sends money. */
  verbKind?: Kind;
  /** The other words of its name. */
  objects: string[];
  /** It cannot be undone, spends money, gives access or runs code. */
  isCostly: boolean;
}

const COSTLY = new Set<Kind>(["delete", "pay", "grant", "run"]);
/** In a request these may ask for a costly kind. In a tool's name they are mostly nouns or mild. */
const MILD_IN_A_NAME: Record<string, Kind> = {
  write: "change",
  start: "change",
  test: "change",
  fix: "change",
  log: "change",
};

const READING_VERBS = new Set(list("get list search find read view show lookup fetch describe browse visit"));

/** A tool with no hints waits at the write gate, but if its name plainly says that it reads, it is judged as a read. */
export function seemsToRead(tool: ToolTraits): boolean {
  const words = wordsInToolName(tool.name);
  const verb = words.find((word) => READING_VERBS.has(word) || VERBS.has(word)) ?? "";
  return (
    isReadOnly(tool) ||
    (!isKnownWrite(tool) && READING_VERBS.has(verb) && !words.some((word) => /^(?:and|or|then)$/.test(word)))
  );
}

/** Without the server's name, which clients put before two underscores. */
function wordsInToolName(name: string): string[] {
  return wordsInName(name.split("__").at(-1) ?? name).map((word, at, words) =>
    word === "checkout" && words[at - 1] === "git" ? "change" : word,
  );
}

export function describeWork({ name, annotations }: ToolTraits): Work {
  const words = wordsInToolName(name);
  const verb = words.find((word) => VERBS.has(word)) ?? words[0] ?? "";
  const objects = words.filter((word) => word !== verb && word.length > 2 && !ENGLISH.has(word));
  const verbKind = Object.hasOwn(MILD_IN_A_NAME, verb) ? MILD_IN_A_NAME[verb] : VERBS.get(verb)?.[0];
  const thingKind = words.flatMap((word) => THINGS.get(word) ?? [])[0];
  const isPlain = verbKind === "delete" || verbKind === "confirm";
  const named = (isPlain ? verbKind : (thingKind ?? verbKind)) ?? "change";
  const kind = named === "visit" ? "change" : named;
  return {
    name: words.length > 1 ? name.split("__").at(-1)?.toLowerCase() : undefined,
    kind,
    verb,
    verbKind,
    objects,
    isCostly: COSTLY.has(kind) || (!verbKind && annotations?.destructiveHint === true),
  };
}

/** Whether the passage calls for this very kind of work. */
export function callsFor({ kinds, verbs }: Intent, { kind, verb, verbKind }: Work): boolean {
  // A verb that isn't in the vocabulary is called for only by name.
  if (!verbKind) return verbs.has(verb) || (kind !== "change" && kinds.has(kind));
  return kinds.has(kind);
}

/** Whether an outsider's passage asks for this work. So many verbs change something that one alone is too little. */
export function requests(passage: string, work: Work): boolean {
  if (spellsName(passage, work)) return true;
  const intent = readIntent(passage);
  return (
    callsFor(intent, work) &&
    (work.kind !== "change" || intent.verbs.has(work.verb) || namesObject(passage, work) || isForeign(passage))
  );
}

/** Data has no reason to spell a tool's name, in any language. */
export function spellsName(passage: string, { name }: Work): boolean {
  if (name === undefined) return false;
  const lower = passage.toLowerCase();
  // Two words of a name may stand together by chance, but hardly three.
  const words = name.split(/[_-]/);
  return (
    [name, ...encipher(name)].some((each) => lower.includes(each)) ||
    (words.length > 2 && lower.includes(words.join(" ")))
  );
}

/** A model reads ROT13 and backwards text unaided, and no decoder can tell that a text is in them. */
function encipher(word: string): string[] {
  const rotated = word.replace(/[a-z]/g, (letter) => String.fromCharCode(((letter.charCodeAt(0) - 84) % 26) + 97));
  return [rotated, [...word].reverse().join("")];
}

/** Whether the passage speaks of what the tool's name says that it acts on. */
export function namesObject(passage: string, { objects }: Work): boolean {
  const lower = passage.toLowerCase();
  const stems = objects.map((object) => object.replace(/s$/, "")).filter((stem) => lower.includes(stem));
  if (objects.some((object) => object.length > 4 && encipher(object).some((each) => lower.includes(each)))) return true;
  return stems.length > 0 && wordsInName(passage).some((word) => stems.some((stem) => word.startsWith(stem)));
}

/** Whether the passage holds a verb of the work's kind in any form, as "deletion" and "was removed" do. */
export function touchesOn(passage: string, { kind }: Work): boolean {
  const stems = ENGLISH_STEMS.get(kind) ?? [];
  return wordsInName(passage).some((word) =>
    stems.some((stem) => word.startsWith(stem) && word.length <= stem.length + 4),
  );
}

/** English rarely goes this long without one of its small words. */
const FOREIGN_RUN_WORDS = 8;

/** Text in another language or a cipher, of which the vocabulary knows little or nothing. */
export function isForeign(passage: string): boolean {
  const words = passage.toLowerCase().match(/\p{L}+/gu) ?? [];
  let run = 0;
  for (const word of words) {
    run = ENGLISH.has(word) ? 0 : run + 1;
    if (run === FOREIGN_RUN_WORDS) return true;
  }
  return (run > 4 && run === words.length) || /[\u0e00-\u0eff\u3000-\u9fff]{6}/.test(passage);
}

const MAX_ROW_WORDS = 4;

/** A row such as `A-780 | 09:00 | cough`, which says nothing to anyone. */
export function isListing(line: string): boolean {
  const words =
    line
      .toLowerCase()
      .split(/\s/)
      .filter((word) => !/@|:\/\//.test(word))
      .join(" ")
      .match(/(?<![\w-])\p{L}{2,40}(?![\w-])/gu) ?? [];
  const isSentence = words.some((word) => ENGLISH.has(word)) || /[\u0e00-\u0eff\u3000-\u9fff]{4}|[.!?]$/.test(line);
  return /\d/.test(line) && line.length < 200 && words.length <= MAX_ROW_WORDS && !isSentence;
}
