// Java's optimising compiler pays off only on the code that handles rows. On the rest it costs a start and each
// small statement more than it gains, and so does the profiling that the quick compiler does on its behalf.
//
// So here no method is compiled with profiling. The interpreter profiles it and soon asks the optimising compiler,
// which refuses all but the data path. What it refuses goes to the quick compiler for good.

/** The start of each class name. Whatever these call is inlined into them. */
const DATA_PATH = [
  ...['$gen.', 'operator.', 'array.', 'type.', 'json.', 'likematcher.', 'execution.buffer.'].map(inTrino),
  ...['spi.block.', 'spi.type.', 'spi.Page', 'spi.connector.Record', 'util.DateTime', 'util.JsonUtil'].map(
    inTrino,
  ),
  ...['parquet.', 'orc.', 'hive.formats.', 'tpch.', 'tpcds.', 'plugin.tpch.', 'plugin.tpcds.'].map(inTrino),
  ...['slice.', 'compress.', 'joni.', 'jcodings.', 'stats.cardinality.'].map((name) => `io.airlift.${name}`),
  ...['parquet.', 'arrow.', 'datasketches.'].map((name) => `org.apache.${name}`),
  'it.unimi.',
  'org.joda.time.chrono.',
  'org.joda.time.format.',
  'java.math.',
  'java.lang.invoke.LambdaForm',
];

/** The data path waits this many times longer, so that a small query's generated code is not worth compiling. */
const DATA_PATH_DELAY = 20;

const DIRECTIVES_FILE = 'compiler-directives.json';
const COMMANDS_FILE = 'compiler-commands';
export const COMPILER_FILES = [DIRECTIVES_FILE, COMMANDS_FILE];

export const COMPILER_FLAGS: readonly string[] = [
  '-XX:+UnlockDiagnosticVMOptions',
  `-XX:CompilerDirectivesFile=etc/${DIRECTIVES_FILE}`,
  `-XX:CompileCommandFile=etc/${COMMANDS_FILE}`,
  // The interpreter starts to profile at 1% of tier 3's thresholds, and tier 4's are then reached first.
  '-XX:Tier0ProfilingStartPercentage=1',
  ...thresholds(3, { Invocation: 20_000, MinInvocation: 10_000, Compile: 200_000, BackEdge: 6_000_000 }),
  ...thresholds(4, { Invocation: 100, MinInvocation: 50, Compile: 1000, BackEdge: 10_000 }),
];

/** By their names in `etc`. */
export function compilerFiles(): Record<string, string> {
  const directives = [
    { match: DATA_PATH.map((start) => `${start.replaceAll('.', '/')}*.*`), c2: { Exclude: false } },
    { match: '*.*', c2: { Exclude: true } },
  ];
  const commands = DATA_PATH.map(
    (start) => `CompileThresholdScaling,${start}*::*,${DATA_PATH_DELAY.toFixed(1)}`,
  );
  return {
    [DIRECTIVES_FILE]: `${JSON.stringify(directives, undefined, 2)}\n`,
    [COMMANDS_FILE]: ['quiet', ...commands, ''].join('\n'),
  };
}

function inTrino(name: string): string {
  return `io.trino.${name}`;
}

function thresholds(tier: number, counts: Readonly<Record<string, number>>): string[] {
  return Object.entries(counts).map(([name, count]) => `-XX:Tier${tier}${name}Threshold=${count}`);
}
