// Hosts a `ts` handler inside the sandbox. warm.py has the protocol.
import { Buffer } from "node:buffer";
import { readSync, writeSync } from "node:fs";

function* events() {
  const buffer = Buffer.alloc(65536);
  const decoder = new TextDecoder();
  let unfinished = "";
  for (let size; (size = readSync(3, buffer)); ) {
    const lines = decoder.decode(buffer.subarray(0, size), { stream: true }).split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    yield* lines;
  }
}

function answer(line) {
  const bytes = Buffer.from(`${line}\n`);
  for (let sent = 0; sent < bytes.length; ) sent += writeSync(4, bytes, sent);
}

function parse(text) {
  // A reviver is slow, and no integer of under 16 digits needs one.
  if (!/[:,[]\s*-?\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_, value, { source }) =>
    !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? BigInt(source) : value,
  );
}

function stringify(verdict) {
  return JSON.stringify(verdict ?? null, (_, value) => (typeof value === "bigint" ? JSON.rawJSON(value) : value));
}

function explain(error) {
  const line = /handler\.ts:(\d+)/.exec(error?.stack)?.[1];
  const text = error instanceof Error ? `${error.name}${line ? ` at line ${line}` : ""}: ${error.message}` : error;
  return `!${JSON.stringify(String(text).slice(0, 1000).toWellFormed())}`;
}

// A promise or timer that one event leaves behind must not end the process during another.
for (const stray of ["error", "unhandledrejection"]) addEventListener(stray, (event) => event.preventDefault());

answer("=");
let handle;
try {
  // Computed, or Deno would load the handler ahead of this file and report its errors in its own way.
  handle = (await import(import.meta.resolve("./handler.ts"))).default;
  if (typeof handle !== "function") throw new TypeError("its default export must be a function");
} catch (error) {
  answer(explain(error));
  Deno.exit(1);
}
answer("=");
for (const event of events()) {
  try {
    answer(event ? `=${stringify(await handle(parse(event)))}` : "=");
  } catch (error) {
    answer(explain(error));
  }
}
