#' @export
pfi_adapter.rpart <- function(estimator, ...) {
  check_no_dots(...)
  classes <- attr(estimator, "ylevels")
  fields <- formula_fields(
    estimator$terms,
    attr(estimator, "xlevels"),
    rows = length(estimator$where)
  )
  offsets <- term_offsets(estimator$terms)
  methods <- if (estimator$method == "class") {
    list(
      predict = predicts(type = "class"),
      predict_proba = predicts(type = "prob"),
      classes = classes
    )
  } else {
    list(predict = function(estimator, X) {
      # The library leaves the offset out. For rates it is the logarithm of the exposure.
      offset <- offset_in(offsets, X, fields$environment)
      value <- stats::predict(estimator, X, type = "vector")
      if (estimator$method == "anova") value + offset else value * exp(offset)
    })
  }
  adapter_from(
    fields,
    methods,
    packages = "rpart",
    check_model = function(estimator) {
      names <- unique(rownames(estimator$splits))
      nodes <- numeric(nrow(estimator$frame))
      check_trees(rpart_tree(estimator, nodes, names, rep(TRUE, length(names))), length(names))
    },
    native = rpart_native
  )
}

rpart_native <- function(estimator, view, method) {
  if (!estimator$method %in% c("anova", "class", "poisson", "exp")) {
    decline_native("user-defined rpart methods are not supported")
  }
  if (!is.null(attr(estimator$terms, "offset"))) {
    decline_native("trees with an offset are not supported")
  }
  frame <- variable_frame(estimator$terms, view, attr(estimator, "xlevels"))
  used <- which(rowSums(attr(attr(frame, "terms"), "factors")) > 0)
  columns <- expression_columns(.subset(frame, used), frame_expressions(frame)[used], view)
  classes <- attr(estimator, "ylevels")
  values <- if (is.null(classes)) {
    estimator$frame$yval
  } else if (method == "predict") {
    # With a loss matrix, the class need not be the most probable one.
    outer(estimator$frame$yval, seq_along(classes), "==")
  } else {
    estimator$frame$yval2[, 1 + length(classes) + seq_along(classes)]
  }
  if (!all(rownames(estimator$splits) %in% names(frame)[used])) {
    decline_native("matrix-valued terms are not supported")
  }
  tree <- rpart_tree(estimator, values, names(frame)[used], columns_with_missing(columns))
  native_model(columns, tree, classes = classes)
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
    library = "rpart",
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
