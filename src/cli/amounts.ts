/** Numbers as people read them, the same in every locale. */

export function dollars(usd: number | null): string {
  if (usd === null) return "unknown";
  if (usd > 0 && usd < 0.00005) return "<$0.0001";
  return `$${grouped(usd.toFixed(usd > 0 && usd < 1 ? 4 : 2))}`;
}

export function whole(count: number): string {
  return grouped(count.toFixed(0));
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${whole(count)} ${count === 1 ? noun : plural}`;
}

export function compact(count: number): string {
  if (count < 999.5) return count.toFixed(0);
  const [value, unit] = count < 999_500 ? [count / 1e3, "k"] : [count / 1e6, "M"];
  return `${Number(value.toPrecision(3))}${unit}`;
}

export function percent(part: number, total: number): string {
  return `${Math.round((100 * part) / (total || 1))}%`;
}

export function duration(milliseconds: number): string {
  if (milliseconds < 59_950) return `${(Math.max(0, milliseconds) / 1000).toFixed(1)} s`;
  const seconds = Math.round(milliseconds / 1000);
  const minutes = Math.floor(seconds / 60);
  return minutes < 60
    ? `${minutes} min ${seconds % 60} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

function grouped(digits: string): string {
  return digits.replace(/^\d{4,}/, (integer) => integer.replace(/\B(?=(\d{3})+$)/g, ","));
}
