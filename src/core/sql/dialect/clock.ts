import { compose } from '../compose.ts';
import { inParentheses, keyAt } from '../token-groups.ts';
import type { Rule } from './rewrite.ts';

/** Makes CURRENT_DATE, now() and their kin give `time`, in the types that Trino gives them. */
export function freezeClock(time: number): Rule {
  const [day, clock] = new Date(time).toISOString().slice(0, -1).split('T');
  const values: ReadonlyMap<string, readonly [type: string, text: string, zone: string]> = new Map([
    ['NOW', ['TIMESTAMP', `${day} ${clock} UTC`, ' WITH TIME ZONE']],
    ['CURRENT_TIMESTAMP', ['TIMESTAMP', `${day} ${clock} UTC`, ' WITH TIME ZONE']],
    ['LOCALTIMESTAMP', ['TIMESTAMP', `${day} ${clock}`, '']],
    ['CURRENT_TIME', ['TIME', `${clock}+00:00`, ' WITH TIME ZONE']],
    ['LOCALTIME', ['TIME', `${clock}`, '']],
  ]);
  return (nodes, index, node) => {
    if (node.key === 'CURRENT_DATE') return { end: index + 1, nodes: compose(node)`DATE '${day ?? ''}'` };
    const value = values.get(node.key);
    const precision = inParentheses(nodes[index + 1]);
    const isOtherNow = node.key === 'NOW' && (precision?.length !== 0 || keyAt(nodes, index - 1) === '.');
    if (!value || isOtherNow) return undefined;
    const [type, text, zone] = value;
    return {
      end: index + (precision ? 2 : 1),
      nodes: compose(node)`CAST(${type} '${text}' AS ${type}(${precision?.length ? precision : '3'})${zone})`,
    };
  };
}
