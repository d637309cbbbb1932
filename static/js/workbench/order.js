// The order in which cells are typed. It comes from the tensors' shapes, whatever the stage shows.
// A cell is {tensor, index}. Weights go by filter or dense output, each followed by its bias.
import { state } from "./session.js";

export const keyOf = ({ tensor, index }) => `${tensor} ${index}`;
export const targetOf = ({ tensor, index }) => ({ tensor, index: index.join() });

export function exists({ tensor, index }) {
  const shape = state().shapes[tensor];
  return shape?.length === index.length && index.every((at, axis) => at >= 0 && at < shape[axis]);
}

// The first cell of a tensor, or going backwards its last, among those whose index starts with `prefix`.
export function endOf(tensor, direction = 1, prefix = []) {
  const index = state().shapes[tensor]?.map((size, axis) => prefix[axis] ?? (direction > 0 ? 0 : size - 1));
  return index && exists({ tensor, index }) ? { tensor, index } : null;
}

// The next cell, or the one before. Null past either end.
export function following({ tensor, index }, direction) {
  const shape = state().shapes[tensor];
  for (let axis = index.length - 1; axis >= (tensor === "input" ? 0 : 1); axis--) {
    const at = index[axis] + direction;
    if (at >= 0 && at < shape[axis]) return endOf(tensor, direction, [...index.slice(0, axis), at]);
  }
  if (tensor === "input") return direction > 0 ? endOf("weights") : null;
  const [filter] = index;
  if (direction > 0) return (tensor === "weights" && endOf("bias", 1, [filter])) || endOf("weights", 1, [filter + 1]);
  if (tensor === "bias") return endOf("weights", -1, [filter]);
  return endOf("bias", -1, [filter - 1]) ?? endOf("weights", -1, [filter - 1]) ?? endOf("input", -1);
}

export const hasRows = ({ index }) => index.length > 2;

// The neighbour within one channel, slice or vector. Null past its edge.
export function beside({ tensor, index }, down, across) {
  if (tensor === "bias") return null;
  const steps = hasRows({ index }) ? [down, across] : [down + across];
  const next = { tensor, index: index.map((at, axis) => at + (steps[axis - index.length + steps.length] ?? 0)) };
  return exists(next) ? next : null;
}

export const inColumn = ({ tensor, index }, column) => ({ tensor, index: [...index.slice(0, -1), column] });

// The first cell after this one's channel or slice, or the last before it.
export const beyondRows = ({ tensor, index }, direction) => following(endOf(tensor, direction > 0 ? -1 : 1, index.slice(0, -2)), direction);

export function nameOf({ tensor, index }) {
  const { input, weights, [tensor]: shape } = state().shapes;
  const owner = `${weights?.length === 2 ? "Output" : "Filter"} ${index[0]}`;
  if (tensor === "bias") return `${owner} · bias`;
  if (!hasRows({ index })) return tensor === "input" ? `Input · entry ${index[0]}` : `${owner} · weight ${index[1]}`;
  const [name, plane] = tensor === "input" ? ["Input", "channel"] : [owner, "slice"];
  const within = shape?.at(-3) > 1 ? `${plane} ${index.at(-3)}, ` : "";
  const isSignal = input[1] === 1 && input[2] > 1 && shape?.at(-2) === 1;
  if (isSignal) return `${name} · ${within}${tensor === "input" ? "position" : "weight"} ${index.at(-1)}`;
  return `${name} · ${within}row ${index.at(-2)}, col ${index.at(-1)}`;
}
