export interface Sample {
  readonly time: number;
  readonly value: number;
}

export interface Chart {
  /** From zero up to the top of the plot. */
  readonly ticks: readonly { value: number; y: number }[];
  readonly points: readonly { x: number; y: number }[];
  /** An SVG path that holds each value until the next, as a cost does. */
  readonly line: string;
}

/** Round figures from zero to at least `most`, in five steps or fewer. */
function ticksUpTo(most: number): number[] {
  const rough = Math.max(most, 1) / 5;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = ([1, 2, 5].find((times) => times * power >= rough) ?? 10) * power;
  const steps = Math.max(1, Math.ceil(most / step));
  return Array.from({ length: steps + 1 }, (_, index) => Number((index * step).toPrecision(12)));
}

/** Places samples, oldest first, in a plot that ends at `now`. */
export function chart(samples: readonly Sample[], now: number, width: number, height: number): Chart {
  const first = samples[0]?.time ?? now;
  const span = Math.max(now, samples.at(-1)?.time ?? now, first + 1) - first;
  const values = ticksUpTo(samples.reduce((most, { value }) => Math.max(most, value), 0));
  const yOf = (value: number): number => height * (1 - value / (values.at(-1) ?? 1));
  const points = samples.map(({ time, value }) => ({ x: (width * (time - first)) / span, y: yOf(value) }));
  const steps = points.map(({ x, y }, index) => (index === 0 ? `M${x} ${y}` : `H${x}V${y}`));
  return {
    ticks: values.map((value) => ({ value, y: yOf(value) })),
    points,
    line: `${steps.join('')}H${width}`,
  };
}
