/** Finds the server's program. Only for a trusted workspace: the manifest keeps the extension out of the rest. */

import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join, resolve } from "node:path";

const WINDOWS = process.platform === "win32";
const NAME = WINDOWS ? "argrepair.exe" : "argrepair";

export function findProgram(folder: string, setting: string): string | undefined {
  return candidates(folder, setting).find(isProgram);
}

export function missingMessage(setting: string): string {
  const problem = setting ? `argrepair.path is ${setting}, which is not a program` : "argrepair was not found";
  return (
    `${problem}. Install it with "pip install PATH_TO_CLONE" or "pip install git+URL" (it is not on PyPI), ` +
    "in the folder's .venv or on PATH, or name it in the setting argrepair.path."
  );
}

function candidates(folder: string, setting: string): string[] {
  if (setting) {
    return [/^~[/\\]/.test(setting) ? join(homedir(), setting.slice(2)) : resolve(folder, setting)];
  }
  // The .venv is first because the folder's agents run that version, and each version has its own daemon.
  const venv = join(folder, ".venv", WINDOWS ? "Scripts" : "bin");
  const onPath = (process.env.PATH ?? "").split(delimiter).filter(isAbsolute);
  return [venv, ...onPath].map((place) => join(place, NAME));
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
