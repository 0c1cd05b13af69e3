/** How long-running work tells the user what it is doing, without printing anything itself. */
export interface Progress {
  /** Shows `work` as one step. Steps run one after another, never nested. */
  step<T>(title: string, work: (step: Step) => Promise<T>): Promise<T>;
  /** A line that stays on the screen. */
  note(message: string): void;
  warn(message: string): void;
}

export interface Step {
  /** Replaces the live detail beside the title, such as "workers 1/2". The last one stays. */
  update(detail: string): void;
}

export const silentProgress: Progress = {
  step: (_title, work) => work({ update: () => {} }),
  note: () => {},
  warn: () => {},
};
