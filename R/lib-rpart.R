#' @export
pfi_adapter.rpart <- function(estimator, ...) {
  packages <- use_library("rpart")
  terms <- estimator$terms
  classes <- attr(estimator, "ylevels")
  kind <- estimator$method
  response <- response_of(terms)
  # A rate's outcome may be cbind(exposure, count).
  has_exposure <- kind == "poisson" && attr(terms, "dataClasses")[[1]] == "nmatrix.2"
  part <- function(column) {
    if (rlang::is_call(response, "cbind", 2)) {
      response[[column + 1]]
    } else {
      bquote(.(response)[, .(column)])
    }
  }
  offsets <- c(term_offsets(terms), if (has_exposure) call("log", part(1)))
  value <- adapter_predict(type = "vector", ...)
  shares <- adapter_predict(type = "prob", ...)
  new_pfi_adapter(
    predict = if (kind == "class") {
      adapter_predict(type = "class", ...)
    } else if (kind == "user" && length(offsets) > 0) {
      function(...) {
        stop_pfi("offset", "Only its own method knows this tree's offset.", i = method_hint)
      }
    } else {
      # The library leaves the offset out. For rates it is the logarithm of the exposure.
      function(estimator, X, offset = 0) {
        if (kind == "anova") value(estimator, X) + offset else value(estimator, X) * exp(offset)
      }
    },
    predict_proba = if (kind == "class") {
      function(estimator, X) shares(with_all_classes(estimator), X)
    },
    meaning = switch(kind, class = "class", exp = "risk", anova = , poisson = "mean", "unknown"),
    classes = classes,
    inputs = adapter_formula(terms, attr(estimator, "xlevels"), rows = length(estimator$where)),
    outcome = adapter_outcome(if (has_exposure) part(2) else response, with_surv(terms)),
    offset = if (length(offsets) > 0 && kind != "class") {
      adapter_offset(sum_expression(offsets), environment(terms))
    },
    trained_on = if (length(offsets) == 0) training_check(rpart_trained_on),
    packages = packages,
    validate = function(estimator) {
      names <- unique(rownames(estimator$splits))
      tree <- rpart_tree(estimator, numeric(nrow(estimator$frame)), names, rep(TRUE, length(names)))
      native_check(native_trees(tree, "rpart"), length(names))
    },
    native = function(estimator, X, method) rpart_native(estimator, X, method, length(offsets) > 0)
  )
}

rpart_trained_on <- function(estimator, X, y) {
  # A survival tree keeps its times rescaled.
  if (!estimator$method %in% c("anova", "class", "poisson")) {
    return(NA)
  }
  # With its nodes' numbers for values, a tree predicts each row's leaf.
  estimator$frame$yval <- seq_along(estimator$frame$yval)
  holds_fitted(
    one_column(estimator[["y"]]),
    outcome_numbers(y, attr(estimator, "ylevels")),
    estimator$where,
    stats::predict(estimator, X, type = "vector")
  )
}

# A tree keeps no counts or shares for the last levels if training lacked them, and its
# `predict()` then reads the wrong columns.
with_all_classes <- function(estimator) {
  nodes <- estimator$frame$yval2
  kept <- seq_len((ncol(nodes) - 2) / 2)
  absent <- matrix(0, nrow(nodes), length(attr(estimator, "ylevels")) - length(kept))
  part <- function(before) cbind(nodes[, before + kept, drop = FALSE], absent)
  estimator$frame$yval2 <- cbind(nodes[, 1], part(1), part(1 + length(kept)), nodes[, ncol(nodes)])
  estimator
}

rpart_native <- function(estimator, X, method, has_offset) {
  if (!estimator$method %in% c("anova", "class", "poisson", "exp")) {
    native_decline("user-defined rpart methods are not supported")
  }
  frame <- variable_frame(estimator$terms, X, attr(estimator, "xlevels"))
  used <- which(rowSums(attr(attr(frame, "terms"), "factors")) > 0)
  if (any(vapply(.subset(frame, used), is.matrix, logical(1)))) {
    native_decline("matrix-valued terms are not supported")
  }
  classes <- attr(estimator, "ylevels")
  is_rate <- has_offset && estimator$method %in% c("poisson", "exp")
  values <- if (is.null(classes)) {
    if (is_rate) log(estimator$frame$yval) else estimator$frame$yval
  } else if (method == "predict") {
    # With a loss matrix, the class need not be the most probable one.
    outer(estimator$frame$yval, seq_along(classes), "==")
  } else {
    with_all_classes(estimator)$frame$yval2[, 1 + length(classes) + seq_along(classes)]
  }
  columns <- .subset(frame, used)
  native_trees(
    rpart_tree(estimator, values, names(columns), columns_with_missing(columns)),
    "rpart",
    native_columns(columns, frame_expressions(frame)[used]),
    if (is_rate) "exp"
  )
}

# `values` has a row for each node, and `names` and `has_missing` an entry for each column.
rpart_tree <- function(estimator, values, names, has_missing) {
  frame <- estimator$frame
  splits <- estimator$splits %||% cbind(ncat = numeric(), index = numeric())
  numbers <- as.double(rownames(frame))
  left <- match(2 * numbers, numbers, 0L)
  right <- match(2 * numbers + 1, numbers, 0L)
  is_split <- frame$var != "<leaf>"
  first <- cumsum(c(1L, is_split + frame$ncompete + frame$nsurrogate))[seq_along(numbers)]
  usage <- estimator$control$usesurrogate
  tried <- lapply(seq_along(numbers), function(node) {
    surrogates <- frame$ncompete[node] + seq_len(frame$nsurrogate[node] * (usage > 0))
    as.integer(if (is_split[node]) first[node] + c(0, surrogates))
  })
  lead <- sign(c(0, frame$n)[left + 1] - c(0, frame$n)[right + 1]) * (usage == 2)
  sides <- estimator$csplit
  list(
    left = left,
    right = right,
    splits = tried,
    fallback = left * (lead > 0) + right * (lead < 0),
    values = as.double(values),
    columns = match(rownames(splits), names),
    kinds = splits[, "ncat"],
    thresholds = splits[, "index"],
    has_missing = has_missing,
    level_sides = lapply(seq_len(NROW(sides)), function(row) as.integer(sides[row, ]))
  )
}
