import type { OptionDeclaration } from '../command.ts';

export const gateway: OptionDeclaration = {
  flags: '--gateway <name>',
  help: 'work on the cluster that this gateway of config.yaml names, not on the local one',
};

export const connection: OptionDeclaration = {
  flags: '--connection <name>',
  help: "work on the cluster that this profile names, in Dosi's datasources or VDK's config.ini",
};

export const lineageLog: OptionDeclaration = {
  flags: '--lineage-log <file>',
  help: 'append an OpenLineage event for each statement that reads or writes a table',
};
