import { UserError } from '../../core/errors.ts';

/** For a `catch` around listening on `port`, which `flag` chooses. */
export function explainListenFailure(
  host: string,
  port: number,
  flag: string,
): (error: unknown) => Promise<never> {
  return async (error) => {
    switch ((error as NodeJS.ErrnoException).code) {
      case 'EADDRINUSE': {
        const { listeningProcess } = await import('../../cluster/listening-process.ts');
        const holder = (await listeningProcess(port)) ?? 'another program';
        throw new UserError(`Port ${port} is taken by ${holder}.`, {
          code: 'port-unavailable',
          fix: `Stop that, or choose another with ${flag}. 0 takes any that is free.`,
        });
      }
      case 'EACCES':
        throw new UserError(`This user may not listen on port ${port}.`, {
          code: 'port-unavailable',
          fix: `Give ${flag} one above 1023.`,
        });
      case 'ERR_SOCKET_BAD_PORT':
        throw new UserError(`There is no port ${port}.`, {
          code: 'port-unavailable',
          fix: `Give ${flag} one up to 65535.`,
          exitCode: 2,
        });
      case 'EADDRNOTAVAIL':
      case 'EAFNOSUPPORT':
        throw new UserError(`This machine has no address ${host}.`, {
          code: 'port-unavailable',
          fix: 'Give --host one that it has.',
        });
      default:
        throw error;
    }
  };
}
