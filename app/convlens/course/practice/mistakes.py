"""The mistakes that marking can name. Their names are stored in browsers and sent over REST."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Wording(NamedTuple):
    # Continues "5 is what you get if".
    cause: str
    remedy: str


WORDINGS = {
    "relu_before_sum": Wording(
        "ReLU comes before the sum", "Add every channel and the bias first. ReLU sees only the total."
    ),
    "relu_forgotten": Wording("ReLU is left out", "ReLU turns a negative total into 0."),
    "relu_unasked": Wording(
        "ReLU is applied", "A convolution only multiplies and adds, so it can be negative."
    ),
    "relu_on_logit": Wording("ReLU is applied to the logit", "A dense layer only multiplies and adds."),
    "one_slice": Wording(
        "one slice is used for all channels",
        "Weights are shared across positions, but each channel has a slice of its own.",
    ),
    "channel_left_out": Wording("a channel is left out", "Every channel adds to the same cell."),
    "channels_averaged": Wording("the channels are averaged", "Channels are added. Nothing is divided."),
    "bias_forgotten": Wording("the bias is forgotten", "Each filter, and each dense output, has one bias."),
    "bias_per_channel": Wording(
        "there is a bias for each channel", "A filter has one bias, however many channels it reads."
    ),
    "kernel_flipped": Wording(
        "the kernel is flipped", "Unlike in signal processing, a CNN lays the kernel down as it is written."
    ),
    "matrix_product": Wording(
        "window and kernel are multiplied as matrices",
        "Multiply each cell by the one weight that lies on it, then add.",
    ),
    "window_off": Wording(
        "the window is one place off",
        "Its top left corner is at row × stride and column × stride, counted from 0, padding included.",
    ),
    "stride_ignored": Wording("the stride is ignored", "Each step moves the window by a whole stride."),
    "dilation_ignored": Wording("the dilation is ignored", "Dilation spreads the kernel over more cells."),
    "padding_one_side": Wording(
        "padding is counted on one side only", "Padding goes on both sides, so it counts twice."
    ),
    "padding_ignored": Wording("the padding is ignored", "The window slides over the padding too."),
    "plus_one_dropped": Wording("the + 1 is dropped", "Count the first place as well as the steps after it."),
    "rounded_up": Wording("the division is rounded up", "A window that does not fit does not land."),
    "connections_as_parameters": Wording(
        "connections are counted as parameters",
        "Every landing uses the same weights, so the size of the map does not matter.",
    ),
    "parameters_as_connections": Wording(
        "each weight is counted only once", "A weight makes a new connection at every landing."
    ),
    "channels_uncounted": Wording(
        "the channels are left out of the count", "A filter has a slice of weights for each input channel."
    ),
    "one_filter": Wording("only one filter is counted", "Each filter has its own weights and its own map."),
    "average_for_max": Wording("each window is averaged", "Max pooling keeps the largest value."),
    "max_for_average": Wording("each window's largest value is kept", "Average pooling takes the mean."),
    "sum_for_average": Wording("the sums are not divided", "Divide by the number of cells in the window."),
    "zero_padded_max": Wording(
        "the padding is filled with zeros",
        "In max pooling, padding never wins, even against negative values.",
    ),
    "sign_ignored": Wording("minus signs are ignored", "A negative number is smaller than any positive one."),
    "kernels_added": Wording("the kernel sizes are added", "Work back from the cell, one layer at a time."),
    "kernels_multiplied": Wording(
        "the kernel sizes are multiplied", "Neighbouring windows can overlap, and a shared cell counts once."
    ),
    "area_for_side": Wording("all the cells of the square are counted", "Give the length of one side."),
    "flatten_order": Wording(
        "the maps are flattened in the other order",
        "PyTorch goes map after map, and Keras cell by cell through all the maps. Check which is asked.",
    ),
    "columns_first": Wording("each map is read column by column", "Flatten finishes a row before the next."),
    "counted_from_one": Wording("places are counted from 1", "The first place is 0."),
    "wrong_output": Wording(
        "the other output's weights are used", "Each output has its own weights and bias."
    ),
    "logit_ratio": Wording(
        "the logit is divided by the sum of the logits",
        "Take the exponential of each logit first, then divide by the sum of those.",
    ),
    "temperature_ignored": Wording(
        "the temperature is ignored", "Divide each logit by the temperature first."
    ),
    "sides_swapped": Wording(
        "rows and columns are swapped", "Rows come first: a shape is channels × rows × columns."
    ),
    "kernel_transposed": Wording(
        "the kernel's rows and columns are swapped", "The weight in row i, column j lies on that same cell."
    ),
    "last_channel_only": Wording(
        "each channel overwrites the one before", "Add each channel's sum to the cell, with += and not =."
    ),
    "fractions_dropped": Wording(
        "the output holds only whole numbers",
        "Make the output an array of floats, or it cuts each sum short.",
    ),
    "max_from_zero": Wording(
        "the largest value starts at 0", "Start from −∞, since every value in a window can be negative."
    ),
    "biases_as_connections": Wording(
        "biases are counted as connections",
        "A bias joins no two cells, so only the weights make connections.",
    ),
    "update_reversed": Wording(
        "the step is added to the weight", "The gradient points uphill, so take weight − rate × gradient."
    ),
    "rate_left_out": Wording("the rate is left out", "Multiply the gradient by the rate, and then subtract."),
    "input_left_out": Wording(
        "the input is left out", "A weight's gradient is its output's gradient × its input."
    ),
    "one_position": Wording(
        "only one position is counted",
        "A weight is used at every position, so its gradient is a sum over them all.",
    ),
    "positions_averaged": Wording("the positions are averaged", "Positions are added. Nothing is divided."),
    "kernel_not_flipped": Wording(
        "the kernel is not flipped", "The input's gradient is the output's gradient under the flipped kernel."
    ),
    "gradient_overwritten": Wording(
        "each window overwrites the one before",
        "Where windows overlap, their gradients add up, with += and not =.",
    ),
    "padding_left_on": Wording(
        "the padding is left on", "Padding is no part of the input, so cut it off again."
    ),
    "relu_block_forgotten": Wording(
        "ReLU lets every gradient through", "Where ReLU's input was 0 or less, the gradient is 0."
    ),
    "max_gradient_spread": Wording(
        "the gradient is spread over the window", "Max pooling sends all of it to the winner."
    ),
    "share_reversed": Wording(
        "1 − probability is used",
        "The right class's gradient is its probability − 1, which is never above 0.",
    ),
}


class Mistake:
    """What one slip would give. A question's numbers are chosen so that its planted mistakes all differ."""

    __slots__ = ("_cause", "name", "planted", "values")

    def __init__(self, name: str, values: ArrayLike, cause: str = "", *, planted: bool = True) -> None:
        self.name, self._cause, self.planted = name, cause, planted
        self.values: list[float] = listed(values)

    @property
    def cause(self) -> str:
        return self._cause or WORDINGS[self.name].cause

    @property
    def remedy(self) -> str:
        return WORDINGS[self.name].remedy


def listed(values: ArrayLike) -> list[float]:
    flat = [values] if isinstance(values, int | float) else np.ravel(values).tolist()
    return [value + 0.0 for value in flat]  # Adding zero turns −0 into 0.
