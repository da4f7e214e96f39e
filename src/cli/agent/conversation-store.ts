import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { type Conversation, checkConversation } from "../../agent/conversation.js";
import { digest } from "../../base/digest.js";
import { ModelrigError } from "../../base/errors.js";
import { parseJson } from "../../base/json.js";
import { readText } from "../../files/read-text.js";
import { stateFolder, writeFileWhole } from "../../files/write-file.js";

const FOLDER = "conversations";

/** One file for each conversation, under the project's state folder. */
export function conversationStore(stateDir: string) {
  const folder = join(stateDir, FOLDER);
  const fileOf = (id: string) => join(folder, `${id}.json`);
  /** What each file held when this process last wrote or resumed it. */
  const lastSeen = new Map<string, string>();

  function read(id: string): { conversation: Conversation; text: string } | undefined {
    if (!/^[\w-]{1,100}$/.test(id) || !existsSync(fileOf(id))) return undefined;
    const text = readText(fileOf(id));
    try {
      return { conversation: { ...checkConversation(parseJson(text)), id }, text };
    } catch (error) {
      throw error instanceof ModelrigError ? new ModelrigError(error.code, `${fileOf(id)}: ${error.message}`) : error;
    }
  }

  function latestId(): string {
    const ids = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(".json")) : [];
    const dated = ids.map((name) => ({ id: basename(name, ".json"), at: statSync(join(folder, name)).mtimeMs }));
    return dated.sort((a, b) => b.at - a.at)[0]?.id ?? "";
  }

  return {
    load: (id: string) => read(id)?.conversation,

    /** With no id, the one that was written last. */
    resume(id = latestId()): Conversation {
      const found = read(id);
      if (!found) {
        const which = id ? `no conversation ${id}` : "no conversation";
        throw new ModelrigError(
          "agent/no-conversation",
          `There is ${which} in ${folder}. Leave out --resume to start one.`,
        );
      }
      lastSeen.set(id, digest(found.text));
      return found.conversation;
    },

    /** Fails now if nothing can be stored, before any tool has run. */
    prepare: () => void stateFolder(stateDir, FOLDER),

    /** If another process has added to the file, this conversation takes a new id, so that neither loses a turn. */
    save(conversation: Conversation): void {
      if (conversation.entries.length === 0) return;
      const file = fileOf(conversation.id);
      if (existsSync(file) && digest(readText(file)) !== lastSeen.get(conversation.id)) conversation.id = randomUUID();
      const text = `${JSON.stringify(conversation, null, 1)}\n`;
      writeFileWhole(fileOf(conversation.id), text);
      lastSeen.set(conversation.id, digest(text));
    },
  };
}
