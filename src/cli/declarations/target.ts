import type { OptionDeclaration } from '../command.ts';

export const gateway: OptionDeclaration = {
  flags: '--gateway <name>',
  help: 'work on the cluster that this gateway of config.yaml names, not on the local one',
};

export const connection: OptionDeclaration = {
  flags: '--connection <name>',
  help: "work on the cluster that this profile names, in Dosi's datasources or VDK's config.ini",
};
