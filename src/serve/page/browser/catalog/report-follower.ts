import type { CatalogReport } from '../../../../workflows/catalog/report.ts';
import { Fault, follower, getJson } from '../api.ts';

type Answer = CatalogReport | Fault | undefined;
type Request = { readonly search: string } | { readonly whole: 'true' };

/** Gives the latest answer, and asks again while a catalog is still being read. */
export function reportFollower(onAnswer: () => void): (request: Request, inputs: unknown) => Answer {
  let answer: Answer;
  let round = 0;
  const follow = follower<CatalogReport>((latest) => {
    answer = latest;
    onAnswer();
    // The page's next poll then asks.
    if (!(latest instanceof Fault) && latest.catalogs.some(({ pending }) => pending)) round += 1;
  });
  return (request, inputs) => {
    follow([request, inputs, round], (signal) =>
      getJson(`/page/catalog?${new URLSearchParams(request)}`, signal),
    );
    return answer;
  };
}
