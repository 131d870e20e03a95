// What @grafana/ui needs of a browser, and jsdom lacks.
import { vi } from 'vitest';

class Observer {
  observe() {}
  unobserve() {}
  disconnect() {}
}

vi.stubGlobal('ResizeObserver', Observer);
vi.stubGlobal('IntersectionObserver', Observer);
vi.stubGlobal('matchMedia', () => ({ matches: false, addEventListener() {}, removeEventListener() {} }));
vi.stubGlobal('fetch', () => new Promise(() => {})); // icons never arrive
Object.defineProperty(HTMLCanvasElement.prototype, 'getContext', { value: () => ({ measureText: (text: string) => ({ width: 8 * text.length }) }) });
