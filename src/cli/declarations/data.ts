import type { Declaration } from '../command.ts';
import { connection, gateway, lineageLog, rowFormat } from './shared.ts';

const targetOptions = [gateway, connection, lineageLog];

const dimensionArguments = {
  source: 'the table or view to read, as [catalog.]schema.table',
  target: 'the dimension, which is created if it does not exist',
};

export const dataCommands: readonly Declaration[] = [
  {
    usage: 'sql [sql]',
    summary: 'Run SQL from the argument, a file, standard input or a prompt',
    arguments: { sql: 'statements, separated by semicolons, or - for standard input' },
    options: [
      { flags: '-f, --file <file>', help: 'read the statements from a file' },
      rowFormat,
      ...targetOptions,
    ],
  },
  {
    usage: 'ingest <file> <table>',
    summary: 'Load a CSV, TSV, JSON or Parquet file into a table',
    arguments: {
      file: 'the file, or - for standard input',
      table: '[catalog.]schema.table, which is created if it does not exist',
    },
    options: [
      {
        flags: '--mode <mode>',
        help: "what becomes of the table's rows (default: append)",
        choices: ['append', 'replace', 'upsert'],
      },
      { flags: '--key <columns>', help: 'the columns that tell rows apart, for upsert', type: 'list' },
      {
        flags: '--type <column=type>',
        help: "a new table's type for a column, in place of the inferred one",
        type: 'list',
      },
      {
        flags: '--format <format>',
        help: "the file's format (default: by its name, or else its first bytes)",
        choices: ['csv', 'tsv', 'json', 'jsonl', 'parquet'],
      },
      {
        flags: '--delimiter <character>',
        help: 'what separates cells (default: the comma, semicolon, | or tab in the header)',
      },
      { flags: '--encoding <name>', help: "the text's encoding, such as cp1252 (default: utf-8)" },
      { flags: '--null <text>', help: 'a CSV cell that means NULL, besides the empty one', type: 'list' },
      { flags: '--committed <load>', help: 'when ldk cannot tell: this interrupted load added its rows' },
      { flags: '--not-committed <load>', help: 'when ldk cannot tell: this interrupted load added none' },
      ...targetOptions,
    ],
  },
  {
    usage: 'scd1 <source> <target>',
    summary: 'Overwrite a dimension with the rows of a table or view',
    arguments: dimensionArguments,
    options: [
      {
        flags: '--id-column <columns>',
        help: 'match rows by these columns, and keep the rows that the source lacks',
        type: 'list',
      },
      ...targetOptions,
    ],
  },
  {
    usage: 'scd2 <source> <target>',
    summary: "Add the changes in a table or view to a dimension's history",
    arguments: dimensionArguments,
    options: [
      { flags: '--id-column <columns>', help: 'the natural key (required)', type: 'list' },
      {
        flags: '--updated-at-column <column>',
        help: "the source's time of each change (default: updated_at)",
      },
      {
        flags: '--value-columns <columns>',
        help: "the columns to load (default: the source's others)",
        type: 'list',
      },
      {
        flags: '--tracked-columns <columns>',
        help: 'the columns whose change starts a version (default: all)',
        type: 'list',
      },
      { flags: '--sk-column <column>', help: "the target's surrogate key (default: sk)" },
      { flags: '--active-from-column <column>', help: "a version's start (default: active_from)" },
      { flags: '--active-to-column <column>', help: "a version's end (default: active_to)" },
      {
        flags: '--active-to-max-value <time>',
        help: 'the end of an open version, or NULL (default: 9999-12-31)',
      },
      ...targetOptions,
    ],
  },
];
