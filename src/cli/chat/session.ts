/** A stored conversation and the choices that go with it, so that a resumed chat keeps its models and bounds. */
import { randomBytes } from "node:crypto";
import {
  type Client,
  type Conversation,
  openConversation,
  type Store,
  type TurnOptions,
} from "../../index.ts";
import { fileStore } from "../../stores/file.ts";
import { fileMistake, Mistake } from "../exit.ts";
import { type Choices, OFF, toModel, usualAdvisor } from "./choices.ts";
import { type Home, readRecord, writeRecord } from "./home.ts";

const SIMULATED = "simulated-";

/** Ids sort by age. A simulated chat says so in its id, and so is never sent to the real API. */
export function newId(isSimulated: boolean): string {
  const time = new Date().toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-");
  return `${isSimulated ? SIMULATED : ""}${time}-${randomBytes(2).toString("hex")}`;
}

export function isSimulatedId(id: string): boolean {
  return id.startsWith(SIMULATED);
}

export async function demandStored(home: Home, id: string): Promise<void> {
  const ids = await fileStore(home.chats)
    .list()
    .catch((error: unknown) => Promise.reject(fileMistake(`read ${home.chats}`, error)));
  if (ids.includes(id)) return;
  const latest = ids.sort((a, b) => b.replace(SIMULATED, "").localeCompare(a.replace(SIMULATED, "")));
  const hint = ids.length > 0 ? `The latest: ${latest.slice(0, 3).join(", ")}` : "It holds none";
  throw new Mistake(`There is no chat ${JSON.stringify(id)} in ${home.chats}. ${hint}.`);
}

export class Session {
  readonly id: string;
  readonly conversation: Conversation;
  /** The path of the journal. */
  readonly file: string;
  readonly #home: Home;
  #choices: Choices;

  /** What is `given` goes before what the chat had, and that before the saved default. */
  static async open(home: Home, id: string, client: Client, given: Partial<Choices>): Promise<Session> {
    const store = fileStore(home.chats) as Required<Store>;
    const file = store.locate(id);
    const known: Partial<Choices> = { ...(await readRecord(choicesFile(file))), ...given };
    const model = known.model ?? toModel("sonnet");
    const advisor = known.advisor ?? (await savedAdvisor(home)) ?? usualAdvisor(model);
    const choices = { ...known, model, advisor };
    const conversation = await openConversation({ store, id, client, ...optionsOf(choices) });
    return new Session(home, id, file, conversation, choices);
  }

  private constructor(home: Home, id: string, file: string, conversation: Conversation, choices: Choices) {
    this.#home = home;
    this.id = id;
    this.file = file;
    this.conversation = conversation;
    this.#choices = choices;
  }

  get choices(): Readonly<Choices> {
    return this.#choices;
  }

  get budgetUsd(): number | undefined {
    return optionsOf(this.#choices).budgetUsd;
  }

  /** False until the first message. A chat that never had one leaves no file. */
  get hasBegun(): boolean {
    return this.conversation.transcript.length > 0;
  }

  /** If the library refuses the change, nothing has changed. */
  async choose(changes: Partial<Choices>): Promise<void> {
    const choices = { ...this.#choices, ...changes };
    const { advisor, budgetUsd } = optionsOf(choices);
    this.conversation.update("advisor" in changes ? { advisor, budgetUsd } : { budgetUsd });
    this.#choices = choices;
    if (this.hasBegun) await this.saveChoices();
  }

  saveChoices(): Promise<void> {
    return writeRecord(choicesFile(this.file), this.#choices);
  }

  /** Makes this chat's advisor the default, and says so. */
  async saveAdvisor(): Promise<string> {
    const { config } = this.#home;
    const { advisor } = this.#choices;
    await writeRecord(config, { ...(await readRecord(config)), advisor });
    return `New chats start with the advisor ${advisor}. Saved in ${config}.`;
  }
}

function choicesFile(journal: string): string {
  return journal.replace(/\.jsonl$/, ".choices.json");
}

async function savedAdvisor({ config }: Home): Promise<string | undefined> {
  const { advisor } = await readRecord(config);
  if (advisor === undefined) return undefined;
  if (typeof advisor === "string") return toModel(advisor);
  throw new Mistake(`"advisor" in ${config} should be a model's name, or "off".`);
}

function optionsOf({ model, advisor, maxCalls, budget }: Choices): TurnOptions {
  return {
    model,
    advisor: advisor !== OFF && { model: advisor, maxCalls },
    budgetUsd: budget === OFF ? undefined : budget,
  };
}
