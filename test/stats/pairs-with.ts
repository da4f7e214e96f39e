/** `of` cases, each repeated with the same result: some gained, some lost, and the rest passing both times. */
export function pairsWith({ gained = 0, lost = 0, of = 0, repeats = 1 }) {
  return Array.from({ length: of * repeats }, (_, index) => {
    const id = index % of;
    return { before: id >= gained, after: id < gained || id >= gained + lost, cluster: String(id) };
  });
}
