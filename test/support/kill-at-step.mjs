// For `node --import`: the process dies, as by `kill -9`, just before its nth rename, removal or new folder.
import fs from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';

let stepsLeft = Number(process.env.KILL_AT_STEP);
for (const name of ['rename', 'rm', 'mkdir']) {
  const real = fs[name];
  fs[name] = (...args) => {
    if (--stepsLeft === 0) process.kill(process.pid, 'SIGKILL');
    return real(...args);
  };
}
syncBuiltinESMExports();
