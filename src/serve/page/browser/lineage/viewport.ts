import { button, h, styled } from '../dom.ts';

const MIN_SCALE = 0.2;
const MAX_SCALE = 1.6;
/** A new drawing shrinks to fit only as far as its text stays readable. */
const READABLE_SCALE = 0.7;
const ZOOM_STEP = 1.25;

/** A window on a drawing that scrolls, drags and zooms. */
export interface Viewport {
  readonly element: HTMLElement;
  readonly controls: HTMLElement;
  resize(width: number, height: number): void;
}

export function createViewport(drawing: HTMLElement): Viewport {
  const frame = h('div', { class: 'frame' }, drawing);
  const element = h('div', { class: 'viewport', tabindex: -1 }, frame);
  let size = { width: 1, height: 1 };
  let scale = 1;

  /** What is at the centre stays there. */
  const zoomTo = (wanted: number): void => {
    const { scrollLeft, scrollTop, clientWidth, clientHeight } = element;
    const next = Math.max(MIN_SCALE, Math.min(MAX_SCALE, wanted));
    const growth = next / scale;
    scale = next;
    styled(frame, { width: `${size.width * scale}px`, height: `${size.height * scale}px` });
    styled(drawing, { width: `${size.width}px`, height: `${size.height}px`, scale: String(scale) });
    element.scrollTo(
      (scrollLeft + clientWidth / 2) * growth - clientWidth / 2,
      (scrollTop + clientHeight / 2) * growth - clientHeight / 2,
    );
  };
  const fitting = (): number =>
    Math.min(1, (element.offsetWidth - 1) / size.width, (element.offsetHeight - 1) / size.height);

  element.addEventListener(
    'wheel',
    (event) => {
      // A trackpad's pinch arrives as this too.
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      zoomTo(scale * 2 ** (-event.deltaY / 300));
    },
    { passive: false },
  );
  element.addEventListener('pointerdown', ({ pointerType, pointerId, target, button: pressed }) => {
    const isBackground = !(target as Element).closest('a');
    if (pointerType === 'mouse' && pressed === 0 && isBackground) element.setPointerCapture(pointerId);
  });
  element.addEventListener('pointermove', ({ pointerId, movementX, movementY }) => {
    if (element.hasPointerCapture(pointerId)) element.scrollBy(-movementX, -movementY);
  });
  return {
    element,
    controls: h(
      'div',
      { class: 'zoom', role: 'group', 'aria-label': 'Zoom' },
      button({ 'aria-label': 'Zoom out' }, () => zoomTo(scale / ZOOM_STEP), '−'),
      button({}, () => zoomTo(fitting()), 'Fit'),
      button({ 'aria-label': 'Zoom in' }, () => zoomTo(scale * ZOOM_STEP), '+'),
    ),
    resize(width, height) {
      size = { width, height };
      zoomTo(Math.max(READABLE_SCALE, fitting()));
    },
  };
}
