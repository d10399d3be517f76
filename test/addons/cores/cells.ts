/** Places in the memory that a test shares with its threads. */
export const CELLS = {
  // Set by the test.
  release: 0,
  crash: 1,
  failsToLoad: 2,
  hangsInLoad: 3,
  // Counted by the handlers.
  held: 4,
  aborted: 5,
  order: 6,
  produced: 7,
  consumed: 8,
  returned: 9,
  released: 10,
};
