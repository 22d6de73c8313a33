/** One workspace folder's connection to its daemon, made again when it is lost. */

import * as vscode from "vscode";
import {
  CloseAction,
  type DocumentSelector,
  ErrorAction,
  LanguageClient,
  RevealOutputChannelOn,
} from "vscode-languageclient/node";
import { documentsOf } from "./documents";
import { findProgram, missingMessage } from "./program";
import { provideCodeActions } from "./save-settings";

/** The pauses before each new try, in milliseconds. A connection that lasts for `STEADY` starts the list again. */
const PAUSES = [250, 500, 1000, 2000, 4000];
const STEADY = 10_000;

/** Keeps its errors to the log, since a lost connection is routine: the daemon can be stopped at any time. */
class QuietClient extends LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

export class Server {
  private client: LanguageClient | undefined;
  private started: Promise<void> | undefined;
  private timer: NodeJS.Timeout | undefined;
  private failures = 0;

  constructor(
    readonly folder: vscode.WorkspaceFolder,
    private readonly log: vscode.OutputChannel,
  ) {
    this.connect();
  }

  async request<Result>(method: string, params: object): Promise<Result> {
    await this.started;
    if (!this.client) throw new Error('argrepair is not running. Run "argrepair: Restart" to see why.');
    return this.client.sendRequest<Result>(method, params);
  }

  async stop(): Promise<void> {
    clearTimeout(this.timer);
    const client = this.client;
    this.client = undefined;
    // A client cannot be stopped while it starts, and one that never gets an answer must not hold up a restart.
    const stopped = this.started?.then(() => client?.dispose()).catch(() => {});
    if (client?.isRunning()) await stopped;
  }

  private connect(): void {
    const cwd = this.folder.uri.fsPath;
    const setting = vscode.workspace.getConfiguration("argrepair", this.folder).get<string>("path") ?? "";
    const command = findProgram(cwd, setting);
    if (!command) {
      void this.complain(missingMessage(setting));
      return;
    }
    const since = Date.now();
    const client: LanguageClient = new QuietClient(
      "argrepair",
      { command, args: ["serve", "--shared"], options: { cwd } },
      {
        workspaceFolder: this.folder,
        // The library's type has no relative patterns, but it hands them on to VS Code.
        documentSelector: documentsOf(this.folder) as DocumentSelector,
        outputChannel: this.log,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
        middleware: { provideCodeActions },
        initializationFailedHandler: () => false,
        errorHandler: {
          error: () => ({ action: ErrorAction.Continue, handled: true }),
          // The library's own restart has no pause, and keeps the diagnostics of the daemon that has gone.
          closed: () => {
            this.reconnect(client, since);
            return { action: CloseAction.DoNotRestart, message: "The connection closed.", handled: true };
          },
        },
      },
    );
    this.client = client;
    this.log.appendLine(`Starting ${command} for ${cwd}`);
    this.started = client.start().catch(() => this.reconnect(client, since));
  }

  private reconnect(lost: LanguageClient, since: number): void {
    if (this.client !== lost) return;
    this.client = undefined;
    if (Date.now() - since > STEADY) this.failures = 0;
    const pause = PAUSES[this.failures++];
    if (pause === undefined) {
      void this.complain('argrepair keeps stopping. The output channel "argrepair" says why.');
    } else {
      this.timer = setTimeout(() => this.connect(), pause);
    }
  }

  private async complain(message: string): Promise<void> {
    this.log.appendLine(message);
    if (await vscode.window.showErrorMessage(message, "Try Again")) {
      await vscode.commands.executeCommand("argrepair.restart");
    }
  }
}
