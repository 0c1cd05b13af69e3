// npm runs this after it installs the dependencies of a clone, and before it packs the package.

const { _PACOTE_NO_PREPARE_: isGitInstall, npm_config_global, npm_config_location } = process.env;

if (isGitInstall && (npm_config_global === 'true' || npm_config_location === 'global')) {
  // npm runs this script once more, without that variable, and it builds then.
  await import('./mend-global-install.mjs');
} else {
  await import('./build.mjs');
  await import('./declarations.mjs');
}
