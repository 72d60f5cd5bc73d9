#' @export
pfi_adapter.bart <- function(estimator, ...) {
  packages <- use_library("dbarts")
  sampler <- estimator[["fit"]]
  if (is.null(sampler) || !sampler$control@keepTrees) {
    stop_pfi(
      "model",
      "The model must hold its trees: fit it with {.code keeptrees = TRUE}, or in {.fn bart2}
       {.code keepTrees = TRUE}."
    )
  }
  # Until this is read the trees are only in compiled memory, and would not reach a worker.
  if (is.null(try_quietly(list(sampler$state)))) {
    stop_lost_trees()
  }
  design <- bart_design(sampler$data@x)
  is_binary <- sampler$control@binary
  offsets <- unique(sampler$data@offset) %||% 0
  # `binaryOffset` is one number for all rows. The library's `predict()` leaves any offset out.
  is_constant <- identical(offsets, 0) || (is_binary && length(offsets) == 1)
  own <- adapter_predict(type = "bart", ...)
  posterior_mean <- function(estimator, X, offset = offsets) {
    rows <- cbind(offset, design$matrix(X))
    average <- function(rows) {
      draws <- own(estimator, replace(rows, is.na(rows), 0)[, -1, drop = FALSE])
      # A sampler that keeps no state comes back from a file with empty trees, and gives one number.
      if (nrow(draws) > 1 && all(draws[, 1] == draws[1])) {
        stop_lost_trees()
      }
      draws <- draws + rep(rows[, 1], each = nrow(draws))
      replace(colMeans(if (is_binary) stats::pnorm(draws) else draws), rowSums(is.na(rows)) > 0, NA)
    }
    predict_in_parts(average, rows, 4 * sampler$control@n.samples * sampler$control@n.chains)
  }
  formula <- estimator$call[["formula"]] %||% estimator$call[["x.train"]]
  new_pfi_adapter(
    predict = posterior_mean,
    predict_proba = if (is_binary) posterior_mean,
    meaning = if (is_binary) "probability" else "mean",
    classes = if (is_binary) code_labels(2),
    coded = is_binary,
    inputs = design$inputs,
    outcome = if (rlang::is_call(formula, "~", 2)) adapter_outcome(formula[[2]], globalenv()),
    offset = if (!is_constant) adapter_offset(),
    independent = design$is_plain,
    packages = packages,
    trained_on = training_check(function(estimator, X, y) {
      y <- outcome_numbers(y, if (is_binary) code_labels(2), first = 0)
      holds_rows(row_record(sampler$data@x, sampler$data@y), design$matrix(X), y)
    })
  )
}

stop_lost_trees <- function() {
  stop_pfi(
    "model",
    "This model lost its trees when it was saved.",
    i = "Fit it again, and run {.code invisible(model$fit$state)} before saving it."
  )
}

# The `inputs` behind the training matrix `x`, and `matrix(X)`, which makes its columns from them.
# The library would code factors by the order of their levels, of which it keeps no list.
bart_design <- function(x) {
  labels <- attr(x, "term.labels")
  if (is.null(labels)) {
    return(list(inputs = adapter_matrix(colnames(x), ncol(x)), matrix = identity, is_plain = TRUE))
  }
  # The library reads these as a formula's terms too, whether or not they came from one.
  expressions <- lapply(labels, function(label) {
    parsed <- try_quietly(str2lang(label))
    if (is.language(parsed)) parsed else as.name(label)
  })
  # For a factor, the count of each level. Otherwise, whether each column was dropped as constant.
  records <- attr(x, "drop")
  widths <- vapply(records, bart_width, 1)
  names <- split(colnames(x), factor(rep(seq_along(labels), widths), seq_along(labels)))
  levels <- Map(substring, names, nchar(labels) + 2)
  is_factor <- !vapply(records, is.logical, TRUE)
  is_bare <- vapply(expressions, is.name, TRUE)
  prototypes <- Map(
    function(levels, is_factor) {
      if (!is_factor) {
        numeric()
      } else if (length(levels) > 1) {
        factor_prototype(levels)
      }
    },
    levels,
    is_factor
  )
  columns <- function(term, X) {
    values <- eval(expressions[[term]], X, globalenv())
    if (is_factor[term]) {
      bart_indicators(values, levels[[term]], labels[term])
    } else {
      cbind(unclass(values))[, !records[[term]], drop = FALSE]
    }
  }
  list(
    inputs = adapter_inputs(
      names_in(expressions),
      prototypes = stats::setNames(prototypes[is_bare], names_in(expressions[is_bare]))
    ),
    matrix = function(X) {
      values <- as.double(unlist(lapply(which(widths > 0), columns, X), use.names = FALSE))
      matrix(values, nrow(X), dimnames = list(NULL, colnames(x)))
    },
    is_plain = all(is_bare)
  )
}

# Two levels share one column.
bart_width <- function(record) {
  used <- sum(record > 0)
  if (is.logical(record)) {
    sum(!record)
  } else if (used > 2) {
    used
  } else {
    used - 1
  }
}

bart_indicators <- function(values, levels, name) {
  values <- as.character(values)
  others <- setdiff(values, c(levels, NA))
  if (length(others) > (length(levels) == 1)) {
    stop_pfi(
      "column",
      "{.field {name}} has {.val {others}} beside {.val {levels}}, which is more levels than the
       model knows."
    )
  }
  outer(values, levels, "==")
}
