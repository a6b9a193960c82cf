/**
 * The worksheet on which a history is checked and repaired. Rows and cells remember where they stood
 * in the caller's array. A fix only marks them; `settle` then carries out all marks in one pass, which
 * keeps a repair linear however many faults there are.
 */
import { type Block, blocksOf, type Message } from "../protocol/blocks.ts";
import type { Change } from "./findings.ts";

export interface Cell {
  block: Block;
  message: number;
  index: number;
  dropped?: true;
  /** Cells that move in ahead of this one, and behind it. */
  before?: Cell[];
  after?: Cell[];
}

export interface Row {
  role: Message["role"];
  cells: Cell[];
  message: number;
  /** Absent for a row that the repair added. */
  source?: Message;
  dropped?: true;
  /** A row that moves in behind this one. */
  next?: Row;
}

/** Neighbouring rows of one role, which the API merges before it judges them. */
export interface Group {
  role: Message["role"];
  rows: Row[];
  cells: Cell[];
}

export interface Fault extends Change {
  fix(): void;
}

export function toRows(messages: readonly Message[]): Row[] {
  return messages.map((source, message) => ({
    role: source.role,
    cells: blocksOf(source).map((block, index) => ({ block, message, index })),
    message,
    source,
  }));
}

export function toGroups(rows: readonly Row[]): Group[] {
  const groups: Group[] = [];
  for (const row of rows) {
    if (row.cells.length === 0) continue;
    if (groups.at(-1)?.role !== row.role) groups.push({ role: row.role, rows: [], cells: [] });
    const group = groups.at(-1) as Group;
    group.rows.push(row);
    for (const cell of row.cells) group.cells.push(cell);
  }
  return groups;
}

export function fault(rule: string, cell: Cell, problem: string, action: string, fix: () => void): Fault {
  return { rule, message: cell.message, block: cell.index, problem, action, fix };
}

export function dropping(rule: string, cell: Cell, problem: string): Fault {
  return fault(rule, cell, problem, "Removed the block.", () => {
    cell.dropped = true;
  });
}

/** Takes a cell out of its place, and returns it for another. */
export function lift(cell: Cell): Cell {
  cell.dropped = true;
  return { block: cell.block, message: cell.message, index: cell.index };
}

export function insert(cell: Cell, side: "before" | "after", anchor: Cell): void {
  anchor[side] ??= [];
  anchor[side].push(cell);
}

/** Carries out the marks. A row that loses its last cell goes with it. */
export function settle(rows: readonly Row[]): Row[] {
  const settled: Row[] = [];
  for (const row of rows) {
    const hadCells = row.cells.length > 0;
    if (row.cells.some((cell) => cell.dropped || cell.before || cell.after)) {
      row.cells = row.cells.flatMap(({ before = [], after = [], dropped, ...cell }) =>
        dropped ? [...before, ...after] : [...before, cell, ...after],
      );
    }
    if (!row.dropped && (row.cells.length > 0 || !hadCells)) settled.push(row);
    if (row.next) settled.push(row.next);
    row.next = undefined;
  }
  return settled;
}

/** A row that did not change is the caller's own message again. */
export function toMessage({ role, cells, source }: Row): Message {
  const content = cells.map((cell) => cell.block);
  if (source?.role !== role) return { role, content } as Message;
  const was = source.content ?? "";
  const isSame =
    typeof was === "string"
      ? content.length === blocksOf(source).length &&
        content.every((block) => block.type === "text" && block.text === was)
      : content.length === was.length && content.every((block, index) => block === was[index]);
  return isSame ? source : ({ ...source, content } as Message);
}
