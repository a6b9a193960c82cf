export type InputStream = NodeJS.ReadableStream & {
  fd?: number;
  isTTY?: boolean;
  setRawMode?(isRaw: boolean): unknown;
};

export type OutputStream = NodeJS.WritableStream & { isTTY?: boolean; columns?: number };

export type Environment = Readonly<Record<string, string | undefined>>;

/** All that a command uses of its process. */
export interface Host {
  stdin: InputStream;
  stdout: OutputStream;
  stderr: OutputStream;
  env: Environment;
  on(signal: "SIGINT", listener: () => void): unknown;
  off(signal: "SIGINT", listener: () => void): unknown;
}
