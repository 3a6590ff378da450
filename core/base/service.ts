/** Something that outlives one call, such as a browser. */
export interface Service {
  close(): void | Promise<void>;
  /** True while it has work of its own, which keeps an idle keeper process alive. */
  readonly busy?: boolean;
}

/** Keeps services from one call to the next. */
export interface Services {
  /** The one service with this key, made on first use and closed with the runtime. */
  service<S extends Service>(key: string, create: () => S): S;
  /** The service with this key, if a call has already made it. */
  runningService<S extends Service>(key: string): S | undefined;
}
