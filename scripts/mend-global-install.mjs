import { execSync } from 'node:child_process';
import * as fs from 'node:fs';
import { basename, join } from 'node:path';

// To install from a git URL, npm runs a second `npm install` in a temporary clone, and passes --global on to it.
// That one installs nothing for the build. It also moves aside the folder into which the first is unpacking the
// dependencies, and puts a link to the clone in its place. This undoes both.
//
// `bundleDependencies` would make the first wait, but a global install then fails where there is no C++ compiler.

const { name, dependencies } = JSON.parse(fs.readFileSync('package.json', 'utf8'));
// Asking `npm root` takes time, and files are lost until the folder is back.
const lib = process.platform === 'win32' ? '' : 'lib';
const globalRoot = join(process.env.npm_config_global_prefix, lib, 'node_modules');
const folder = join(globalRoot, name);
const isLinked = fs.existsSync(folder) && fs.realpathSync(folder) === process.cwd();

if (isLinked) restoreFolder();
npm('ci --include=dev', '.');
if (isLinked) addLostFiles();

function restoreFolder() {
  const movedAside = fs.readdirSync(globalRoot).find((entry) => entry.startsWith(`.${name}-`));
  fs.unlinkSync(folder);
  if (movedAside) fs.renameSync(join(globalRoot, movedAside), folder);
  else fs.mkdirSync(folder, { recursive: true });
}

/** With no lock file, as the first has none, so that the versions agree. It may still be writing: only add. */
function addLostFiles() {
  const copy = fs.mkdtempSync('dependencies-');
  fs.writeFileSync(join(copy, 'package.json'), JSON.stringify({ dependencies }));
  npm('install', copy);
  fs.cpSync(join(copy, 'node_modules'), join(folder, 'node_modules'), {
    recursive: true,
    force: false,
    filter: (path) => !['.bin', '.package-lock.json'].includes(basename(path)),
  });
}

function npm(command, cwd) {
  const locally = '--no-global --location=project --prefix=.';
  execSync(`npm ${command} ${locally} --ignore-scripts --no-audit --no-fund`, { cwd, stdio: 'inherit' });
}
