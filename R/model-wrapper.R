# What parsnip, workflows, caret and mlr3 share: a model inside, behind some preprocessing.

# The adapter fields that reach the `inner` model.
# * `options`: the inner adapter's options, such as the penalty that the wrapper chose.
# * `process`: `function(data)`, giving what the inner model is passed; NULL if it is `data`.
# * `obstacle`: NULL if `process` makes each of its columns from one column, or else why not.
# * `outer`: the wrapper's own methods and classes.
wrapper_fields <- function(inner, options, process, obstacle, outer) {
  adapter <- try_quietly(load_adapter(inner, options))
  if (!isTRUE(adapter$known)) {
    return(NULL)
  }
  wrapper <- list(inner = inner, adapter = adapter, process = process, outer = outer)
  list(
    check_model = function(estimator) adapter$check_model(inner),
    decision_function = if (!is.null(adapter$decision_function)) {
      function(estimator, X) inner_decisions(wrapper, estimator, X)
    },
    native = function(estimator, view, method) {
      if (is.null(adapter$native)) {
        decline_native("no native engine for ", class(inner)[1])
      }
      if (!is.null(obstacle)) {
        decline_native(obstacle, " may mix columns")
      }
      wrapped_native(wrapper, estimator, view, method)
    }
  )
}

# The inner model's view of `data`, with the `processed` table that it was aligned from.
inner_view <- function(wrapper, data) {
  processed <- (wrapper$process %||% identity)(data)
  view <- suppressMessages(align_columns(processed, wrapper$adapter, NULL, integer(), FALSE))
  c(view, list(processed = processed))
}

inner_predict <- function(wrapper, method, view) {
  adapter <- wrapper$adapter
  new_predictor(adapter[[method]], wrapper$inner, view$inputs, adapter$container, 0)(view$data)
}

# The wrapper's labels in the order of the inner model's classes. Wrappers recode them for
# libraries that take numbers, some with the first class as 1.
inner_classes <- function(wrapper, estimator, data, view) {
  classes <- wrapper$outer$classes
  if (is.null(classes) || setequal(wrapper$adapter$classes, classes)) {
    return(if (!is.null(classes)) wrapper$adapter$classes)
  }
  rows <- spread(nrow(data), 64)
  view$data <- take_rows(view$data, rows)
  chosen <- class_codes(
    as_prediction(wrapper$outer$predict(estimator, take_rows(data, rows))),
    classes
  )
  method <- if (is.null(wrapper$adapter$predict_proba)) "predict" else "predict_proba"
  scores <- inner_predict(wrapper, method, view)
  own <- as.integer(if (is.factor(scores)) scores else top_class(scores, classes)) - 1
  if (sum(own == chosen) >= sum(length(classes) - 1 - own == chosen)) classes else rev(classes)
}

inner_decisions <- function(wrapper, estimator, X) {
  view <- inner_view(wrapper, X)
  scores <- inner_predict(wrapper, "decision_function", view)
  positions <- match(wrapper$outer$classes, inner_classes(wrapper, estimator, X, view))
  if (is.matrix(scores) && length(positions) > 0) {
    return(unname(scores[, positions]))
  }
  if (identical(positions, 2:1)) -scores else scores
}

wrapped_native <- function(wrapper, estimator, view, method) {
  data <- model_inputs(view$data, view$inputs)
  inner <- inner_view(wrapper, data)
  model <- wrapper$adapter$native(wrapper$inner, inner, method)
  model$classes <- inner_classes(wrapper, estimator, data, inner)
  if (method == "decision_function" && !identical(model$classes, wrapper$outer$classes)) {
    decline_native("the wrapper reorders the classes of its decision values")
  }
  owners <- if (is.null(wrapper$process)) {
    seq_len(ncol(data))
  } else {
    processed_owners(wrapper$process, data, inner$processed)
  }
  owners <- unname(view$inputs[owners[inner$source]])
  model$columns$owners <- owners[model$columns$owners]
  model$columns$tangled <- owners[model$columns$tangled]
  # The inner adapter may have recoded factors.
  model$columns$direct <- model$columns$direct &
    is.null(wrapper$process) &
    !any(vapply(columns_at(take_rows(data, 1L), seq_len(ncol(data))), is.factor, logical(1)))
  model
}

# The column of `data` that `process` makes each column of `processed` from; NA if it is constant.
#
# Each processed column has a witness: a row in which it differs from the first row. Probe b gives
# the first row its witnesses' values in the columns whose position has bit b set. The probes in
# which a processed column changes then spell out its owner's position.
processed_owners <- function(process, data, processed) {
  if (is_sparse(data) || nrow(processed) != nrow(data)) {
    decline_native("its preprocessing drops rows or takes sparse data")
  }
  differs <- function(values, rows) {
    !vctrs::vec_equal(vctrs::vec_slice(values, rows), vctrs::vec_slice(values, 1L), na_equal = TRUE)
  }
  columns <- columns_at(processed, seq_len(ncol(processed)))
  witnesses <- vapply(
    columns,
    function(values) match(TRUE, differs(values, seq_len(nrow(data)))),
    1L
  )
  donors <- unique(c(1L, witnesses[!is.na(witnesses)]))
  bits <- 2^(seq_len(floor(log2(ncol(data))) + 1) - 1)
  probes <- take_rows(data, rep(donors, length(bits)))
  for (position in seq_len(ncol(data))) {
    rows <- unlist(lapply(bitwAnd(position, bits) > 0, function(taken) {
      if (taken) donors else donors^0
    }))
    values <- vctrs::vec_slice(column_values(data, position), rows)
    if (is.data.frame(probes)) probes[[position]] <- values else probes[, position] <- values
  }
  answers <- process(probes)
  vapply(
    seq_along(columns),
    function(position) {
      if (is.na(witnesses[position])) {
        return(NA_integer_)
      }
      values <- column_values(answers, position)
      rows <- match(witnesses[position], donors) + length(donors) * (seq_along(bits) - 1)
      owner <- as.integer(sum(bits[differs(values, rows)]))
      if (owner < 1 || owner > ncol(data)) {
        decline_native("its preprocessing mixes columns")
      }
      owner
    },
    integer(1)
  )
}

# Why a formula's model matrix may mix columns; NULL if it cannot.
formula_obstacle <- function(terms) {
  labels <- attr(terms, "term.labels")
  mixed <- labels[vapply(labels, function(label) length(all.vars(str2lang(label))) > 1, logical(1))]
  if (length(mixed) > 0) paste("the term", mixed[1])
}

# The columns that a wrapper with no record of its own passes to its `inner` model.
inner_fields <- function(inner) {
  adapter <- try_quietly(load_adapter(inner))
  fields <- c(
    "features",
    "required",
    "outcome",
    "prototypes",
    "environment",
    "constants",
    "new_levels",
    "prepare"
  )
  if (isTRUE(adapter$known)) adapter[fields]
}

# A data frame of probabilities as a matrix with the `classes` as column names.
class_matrix <- function(probabilities, classes, prefix = "") {
  structure(numeric_matrix(probabilities[paste0(prefix, classes)]), dimnames = list(NULL, classes))
}
