import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stepFor } from '../../../src/serve/page/browser/lineage/arrow-keys.ts';
import { excerptOf, lineageAround } from '../../../src/serve/page/browser/lineage/excerpt.ts';
import { layOut } from '../../../src/serve/page/browser/lineage/layout.ts';

const NODE = { width: 208, height: 54 };

/** Each entry says how far back the tables are that a model reads. */
const graphOf = (backs: number[][]) =>
  backs.map((own, index) => ({
    name: `m${index}`,
    reads: [...new Set(own.filter((back) => back <= index).map((back) => `m${index - back}`))],
  }));
const graphs = (minLength: number, maxLength: number) =>
  fc
    .array(fc.array(fc.integer({ min: 1, max: Math.min(40, minLength / 2) }), { maxLength: 6 }), {
      minLength,
      maxLength,
    })
    .map(graphOf);

test("a large graph is cut to a bounded part of the selected model's own lineage", () => {
  fc.assert(
    fc.property(graphs(1000, 1000), fc.nat(999), (graph, index) => {
      const selected = `m${index}`;
      const nodes = excerptOf(graph, selected);
      const names = new Set(nodes.map(({ name }) => name));
      const edges = nodes.flatMap(({ reads }) => reads);
      expect(names).toEqual(lineageAround(nodes, selected));
      expect(graph[index].reads.filter((parent) => !names.has(parent))).toEqual([]);
      expect(edges.filter((parent) => !names.has(parent))).toEqual([]);
      expect(names.size).toBeLessThanOrEqual(40);
      expect(edges.length).toBeLessThanOrEqual(200);
    }),
    { seed: 1, numRuns: 10 },
  );
});

test('a small graph is drawn whole, and no edge runs behind a node or out of the picture', () => {
  fc.assert(
    fc.property(graphs(12, 20), (graph) => {
      expect(excerptOf(graph, 'm0')).toBe(graph);
      const { centres, edges, height } = layOut(graph, {
        ...NODE,
        heights: new Map(graph.map(({ name }) => [name, NODE.height])),
      });
      for (const { from, to, path } of edges) {
        const levels = [...path.matchAll(/ ([-\d.]+)H([\d.]+)/g)].map(([, y, end]) => ({ y: +y, end: +end }));
        expect(levels.pop()).toEqual({ y: centres.get(to).y, end: centres.get(to).x - NODE.width / 2 });
        const columns = [...new Set([...centres.values()].map(({ x }) => x))];
        const crossed = columns.filter((x) => x > centres.get(from).x && x < centres.get(to).x);
        expect(levels.map(({ end }) => end - NODE.width / 2)).toEqual(crossed.sort((a, b) => a - b));
        const hidden = levels.filter(({ y, end }) =>
          [...centres.values()].some(
            (at) => at.x + NODE.width / 2 === end && Math.abs(at.y - y) <= NODE.height / 2,
          ),
        );
        expect([...hidden, ...levels.filter(({ y }) => y < 0 || y > height)]).toEqual([]);
      }
    }),
    { seed: 1, numRuns: 15 },
  );
});

test('the arrow keys reach every parent and every reader, drawn or not, and lead back', () => {
  fc.assert(
    fc.property(graphs(100, 100), fc.nat(99), (graph, index) => {
      const { name, reads } = graph[index];
      const centres = new Map(graph.filter((_, at) => at % 2).map((each, y) => [each.name, { x: 0, y }]));
      const readers = graph.filter((each) => each.reads.includes(name)).map((each) => each.name);
      for (const [out, back, wanted] of [
        ['ArrowLeft', 'ArrowRight', reads],
        ['ArrowRight', 'ArrowLeft', readers],
      ]) {
        const steps = [stepFor(out, { selected: name }, graph, centres)].filter(Boolean);
        while (steps.length < wanted.length) steps.push(stepFor('ArrowDown', steps.at(-1), graph, centres));
        expect(steps.map(({ selected }) => selected).sort()).toEqual(wanted.toSorted());
        for (const step of steps) expect(stepFor(back, step, graph, centres).selected).toBe(name);
      }
    }),
    { seed: 1, numRuns: 30 },
  );
});
