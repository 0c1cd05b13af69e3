// For `node --import`: the process dies, as by `kill -9`, at its nth step or some milliseconds later. A step is a
// request, an answer, or the moment before a rename, a removal or a new folder.
import { subscribe } from 'node:diagnostics_channel';
import { writeFileSync } from 'node:fs';
import fs from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';

const { KILL_AT_STEP, KILL_DELAY_MS, STEP_COUNT_FILE } = process.env;
const die = () => process.kill(process.pid, 'SIGKILL');

let steps = 0;
function step() {
  if (++steps !== Number(KILL_AT_STEP)) return;
  if (Number(KILL_DELAY_MS) > 0) setTimeout(die, Number(KILL_DELAY_MS)).unref();
  else die();
}

for (const name of ['rename', 'rm', 'mkdir']) {
  const real = fs[name];
  fs[name] = (...args) => {
    step();
    return real(...args);
  };
}
syncBuiltinESMExports();
subscribe('http.client.request.start', step);
subscribe('http.client.response.finish', step);
if (STEP_COUNT_FILE) process.on('exit', () => writeFileSync(STEP_COUNT_FILE, String(steps)));
