declare module 'fs-native-extensions' {
  /** Takes an exclusive lock on an open file, or returns false at once. */
  export function tryLock(fd: number): boolean;
}
