# partykit's trees as a table of nodes.

partykit_tree <- function(estimator, X) {
  response <- estimator$fitted[["(response)"]]
  frame <- partykit_frame(estimator, X)
  nodes <- partykit_nodes(estimator$node, frame, estimator$data)
  is_leaf <- is.na(nodes$left)
  type <- if (is.factor(response)) "prob" else "response"
  values <- as_prediction(partykit::predict_party(estimator, nodes$id[is_leaf], type = type))
  if (is.factor(response)) {
    values <- class_columns(values)
  } else if (inherits(response, "Surv")) {
    values <- finite_times(values, response)
  }
  nodes$tree <- 1
  nodes$value <- vctrs::vec_slice(values, replace(cumsum(is_leaf), !is_leaf, NA))
  native_trees(nodes, columns = native_columns(as.list(frame), frame_expressions(frame)))
}

# A forest predicts the weighted mean of the training rows that share its leaves. With `scale`, each
# leaf that holds any weighs the same.
partykit_forest <- function(estimator, X, scale) {
  response <- estimator$fitted[["(response)"]]
  if (inherits(response, "Surv")) {
    native_decline("the median of a forest's survival curve is not a sum of trees")
  }
  frame <- partykit_frame(estimator, X)
  trees <- lapply(estimator$nodes, partykit_nodes, frame, estimator$data)
  if (is.factor(response)) {
    response <- class_columns(diag(nlevels(response))[response, ])
  }
  outcomes <- cbind(1, as.matrix(response))
  fill <- function(nodes, tree, leaves, counts) {
    sums <- rowsum(outcomes * counts, leaves)
    sums <- sums[match(nodes$id, rownames(sums)), , drop = FALSE]
    sums <- unname(if (scale) sums / sums[, 1] else sums)
    # An honest tree has empty leaves.
    sums[is.na(sums)] <- 0
    vctrs::data_frame(nodes, tree = tree, value = sums[, -1, drop = FALSE], weight = sums[, 1])
  }
  leaves <- stats::predict(estimator, type = "node")
  counts <- estimator$honest_weights %||% estimator$weights
  native_trees(
    vctrs::list_unchop(unname(Map(fill, trees, seq_along(trees), leaves, counts))),
    columns = native_columns(as.list(frame), frame_expressions(frame))
  )
}

partykit_frame <- function(estimator, X) {
  levels <- Filter(length, lapply(estimator$data, levels))
  # The outcome comes first.
  variable_frame(estimator$terms, X, levels[names(levels) != names(estimator$data)[1]])
}

# The splits of one tree, on the columns of `frame`, and each node's `id`.
partykit_nodes <- function(root, frame, training) {
  columns <- match(names(training), names(frame))
  # `open` holds, for each variable, the codes that can get this far, with NA for missing values.
  visit <- function(node, open) {
    node <- unclass(node)
    if (is.null(node$kids)) {
      return(list(list(id = node$id)))
    }
    variable <- node$split$varid
    split <- partykit_split(node, open[[variable]], names(training)[variable])
    below <- function(side) {
      open[[variable]] <- split$open[[side]]
      visit(node$kids[[split$kids[side]]], open)
    }
    children <- list(below(1), below(2))
    split[c("id", "column")] <- list(node$id, columns[variable])
    split[c("left", "right")] <- lapply(children, function(nodes) nodes[[1]]$id)
    c(list(split), children[[1]], children[[2]])
  }
  open <- Map(
    function(seen, column) {
      values <- if (!is.na(column)) frame[[column]]
      codes <- if (is.factor(values)) unique(c(as.integer(values), as.integer(seen)))
      c(integer(), codes[!is.na(codes)], if (anyNA(values)) NA)
    },
    training,
    columns
  )
  nodes <- visit(root, open)
  field <- function(name) vapply(nodes, function(node) as.double(node[[name]] %||% NA), 1)
  vctrs::data_frame(
    id = as.integer(field("id")),
    left = match(field("left"), field("id")),
    right = match(field("right"), field("id")),
    column = field("column"),
    threshold = field("threshold"),
    missing_left = field("missing_left") %in% 1,
    categories = lapply(nodes, `[[`, "categories")
  )
}

# A node's rule, its `kids` from left to right, and which of the `open` codes go to each.
partykit_split <- function(node, open, name) {
  split <- unclass(node$split)
  if (length(node$kids) != 2 || length(split$breaks) > 1) {
    native_decline("multiway splits are not supported")
  }
  is_numeric <- !is.null(split$breaks)
  kids <- if (is_numeric) split$index %||% 1:2 else 1:2
  threshold <- if (is_numeric && !split$right) just_below(split$breaks) else split$breaks
  sides <- if (is_numeric) 1 + (open > threshold) else (split$index %||% 1:2)[open]
  if (anyNA(sides)) {
    if (length(node$surrogates) > 0) {
      native_decline("surrogate splits for ", name, " are not supported")
    }
    if (!1 %in% split$prob) {
      native_decline(
        "partykit sends some values of ",
        name,
        " down at random; with `majority = TRUE` it would not"
      )
    }
    sides[is.na(sides)] <- match(match(1, split$prob), kids)
  }
  left <- open[sides == 1]
  list(
    threshold = threshold,
    missing_left = anyNA(left),
    categories = if (!is_numeric) left[!is.na(left)],
    kids = kids,
    open = list(left, open[sides == 2])
  )
}
