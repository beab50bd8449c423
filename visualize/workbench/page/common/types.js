/**
 * What Python sends. A reply holds only the sections of the view that changed. A number that is not finite,
 * or not computed yet, arrives as null.
 *
 * @typedef {object} View
 * @property {Options} options
 * @property {Preferences} preferences
 * @property {Data} data
 * @property {Settings} settings
 * @property {Status} status
 * @property {Graph} graph
 * @property {Values} values
 * @property {Tiles} tiles
 * @property {Plot} plot
 * @property {Fit} fit
 * @property {Curve} curve
 * @property {Step | null} step
 * @property {Selection | null} selection
 * @property {Finding[]} findings
 *
 * @typedef {number | null} Maybe
 * @typedef {{type: string} & Record<string, unknown>} Command
 * @typedef {{id: string, command: Command}} Request
 * @typedef {{name: string, media_type: string, content: string, notice: string}} Download
 * @typedef {{id?: string, view: Partial<View>, error?: string, notice?: string, file?: Download}} Reply
 *
 * @typedef {object} Host Carries requests to Python, or to a recording, and replies back.
 * @property {(request: Request) => void} send
 * @property {(receive: (reply: Reply) => void, connected: (yes: boolean) => void) => void} start
 *
 * @typedef {object} Options
 * @property {boolean} recorded
 * @property {string[]} optimizers
 * @property {string[]} activations
 * @property {string[]} output_activations
 * @property {string[]} losses
 * @property {{name: string, points: Points}[]} toys
 * @property {{name: string, label: string}[]} examples
 * @property {{label: string, seconds: number}[]} speeds
 * @property {string[]} units
 * @property {number} upload_bytes
 * @property {string[]} table_suffixes
 * @property {{positive: string, negative: string, focus: string, mark: string}} palette
 *
 * @typedef {object} Preferences
 * @property {number} speed
 * @property {string} unit
 * @property {"weights" | "gradients"} edges
 * @property {"auto" | "light" | "dark"} theme
 * @property {number} brush The class of the points that a click adds.
 * @property {number} rows
 * @property {number} columns
 *
 * @typedef {object} Data
 * @property {"formula" | "toy" | "table" | "drawing" | "given"} kind
 * @property {string} name
 * @property {string} title
 * @property {string} formula
 * @property {string} range
 * @property {Maybe} noise
 * @property {number} most_noise
 * @property {Maybe} test_share
 * @property {string[]} columns
 * @property {string} task
 * @property {string} target
 * @property {{name: string, label: string, on: boolean}[]} features
 * @property {number} train_rows
 * @property {number} test_rows
 * @property {string[]} notes
 *
 * @typedef {object} Settings
 * @property {string} optimizer
 * @property {number} learning_rate
 * @property {Maybe} momentum
 * @property {Maybe} batch_size Null is the full batch.
 * @property {string} loss
 * @property {number} l1
 * @property {number} l2
 * @property {number} seed
 *
 * @typedef {object} Status
 * @property {boolean} playing
 * @property {number} epoch
 * @property {number} epoch_share
 * @property {Maybe} train_loss
 * @property {Maybe} test_loss
 * @property {Maybe} train_accuracy
 * @property {Maybe} test_accuracy
 * @property {string} stopped Why training stopped by itself, if it diverged.
 * @property {boolean} can_undo
 * @property {boolean} diagnosing Whether new findings are on their way.
 *
 * @typedef {{name: string, label: string, y: number, off: boolean, frozen: boolean, breakpoint: boolean}} Node
 * @typedef {{x: number, y: number, size: number}} Gap
 * @typedef {"" | "frozen" | "cut"} Hold
 *
 * @typedef {object} Column
 * @property {number} layer
 * @property {string} title
 * @property {number} x
 * @property {Node[]} neurons
 * @property {Gap[]} gaps
 * @property {Hold[][] | null} holds For each edge from the column before; null if that column is not its source.
 * @property {Hold[]} bias_holds
 *
 * @typedef {object} Graph
 * @property {number[]} sizes
 * @property {string[]} activations One for each layer after the input.
 * @property {number} rows
 * @property {string} left_out
 * @property {Column[]} columns
 * @property {Gap[]} layer_gaps
 *
 * @typedef {object} ColumnValues One entry for each neuron that is drawn.
 * @property {Maybe[]} z
 * @property {Maybe[]} activation
 * @property {Maybe[]} delta
 * @property {Maybe[]} bias
 * @property {Maybe[]} bias_gradient
 * @property {Maybe[][]} weights
 * @property {Maybe[][]} gradients
 *
 * @typedef {{row: number, columns: ColumnValues[]}} Values
 * @typedef {{kind: "curve" | "map" | "histogram", size: number, columns: string[]}} Tiles A byte per value.
 *
 * @typedef {{name: string, low: number, high: number}} Axis
 * @typedef {{x: number[], y: number[], shade: number[]}} Points `shade` is a class, or an amount from −1 to 1.
 *
 * @typedef {object} Plot
 * @property {"curve" | "map" | "parity" | "confusion" | "none"} kind
 * @property {string} title
 * @property {Axis} x
 * @property {Axis} y
 * @property {Points} train
 * @property {Points} test
 * @property {{label: string, color: string}[]} classes
 * @property {boolean} takes_points
 *
 * @typedef {object} Fit
 * @property {Maybe[]} [line] A curve's y, evenly spaced along the x axis.
 * @property {{size: number, strength: string, classes: string}} [field] A map, top row first.
 * @property {{train: Maybe[], test: Maybe[]}} [predicted]
 * @property {number[][]} [counts]
 * @property {number[] | null} [sample] Where the sample that the neurons show lies.
 *
 * @typedef {{epochs: number[], train: Maybe[], test: Maybe[], changes: number[]}} Curve
 *
 * @typedef {[string, string, string]} Row The left side, the sign and the right side.
 *
 * @typedef {object} Step
 * @property {string} phase
 * @property {string | null} neuron
 * @property {"in" | "out" | null} edges
 * @property {Row[][]} equations Each gives the rule, the numbers and the result.
 * @property {string[]} notes
 * @property {string} place
 *
 * @typedef {{neuron: string, source: string | null, epochs: number[], history: Maybe[][]}} Selection
 * @typedef {{code: string, neurons: string[], message: string}} Finding
 */

export {};
