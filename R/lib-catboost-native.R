# Reads catboost's own format: eight bytes of header, and a FlatBuffer.

# The fields of its table of trees, which the library only ever adds to.
catboost_fields <- c(
  scores = 0,
  splits = 1,
  sizes = 2,
  categories = 4,
  numbers = 5,
  one_hot = 6,
  statistics = 7,
  values = 8,
  steps = 10,
  leaves = 11,
  texts = 12,
  estimated = 13,
  scale = 14,
  bias = 15,
  biases = 16
)

catboost_stored <- function(estimator) {
  flat_child(flat_root(estimator$cpp_obj$raw, 8), 1)
}

# A row for each column of the training data, with its `index` among those of its own kind.
catboost_features <- function(stored) {
  read <- function(part, index, position, name) {
    tables <- flat_children(stored, catboost_fields[[part]])
    vctrs::data_frame(
      position = vapply(tables, flat_number, 1, position, "int", -1),
      index = vapply(tables, flat_number, 1, index, "int", -1),
      name = vapply(tables, flat_text, "", name),
      is_category = part == "categories",
      is_text = part == "texts",
      table = tables
    )
  }
  features <- vctrs::vec_rbind(
    read("numbers", 1, 2, 4),
    read("categories", 0, 1, 2),
    read("texts", 0, 1, 2)
  )
  vctrs::vec_slice(features, order(features$position))
}

catboost_native <- function(stored, features, X, link) {
  part <- function(name, ...) flat_vector(stored, catboost_fields[[name]], ...)
  number <- function(name, ...) flat_number(stored, catboost_fields[[name]], ...)
  if (length(part("estimated", "int")) > 0) {
    native_decline("text and embedding features are not supported")
  }
  if (length(part("statistics", "int")) > 0) {
    native_decline(
      "its trees split on statistics of categories; with a larger `one_hot_max_size` they would not"
    )
  }
  scores <- number("scores", "int", 0)
  values <- matrix(part("values", "double"), ncol = scores, byrow = TRUE)
  steps <- matrix(part("steps", "ushort", 2), 2)
  nodes <- if (length(steps) == 0) {
    symmetric_nodes(part("sizes", "int"))
  } else {
    stepped_nodes(part("sizes", "int"), steps, part("leaves", "int") / scores + 1)
  }
  tests <- catboost_tests(stored, features, X)
  test <- part("splits", "int")[nodes$split] + 1
  # A row that passes a test goes right, and a table of nodes lists the categories that go left.
  flipped <- which(is.na(tests$threshold)[test])
  table <- vctrs::data_frame(
    tree = nodes$tree,
    left = replace(nodes$left, flipped, nodes$right[flipped]),
    right = replace(nodes$right, flipped, nodes$left[flipped]),
    column = tests$column[test],
    threshold = tests$threshold[test],
    missing_left = tests$missing_left[test],
    categories = if (length(flipped) > 0) tests$categories[test],
    value = (values * number("scale", "double", 1))[nodes$leaf, ]
  )
  biases <- part("biases", "double")
  native_trees(
    table,
    link = link,
    start = if (length(biases) > 0) biases else number("bias", "double", 0)
  )
}

# What the splits number: each border of each numeric column, and then each one-hot category.
catboost_tests <- function(stored, features, X) {
  numeric <- which(!features$is_category & !features$is_text)
  borders <- lapply(features$table[numeric], flat_vector, 3, "float")
  # Missing values count as the lowest, unless this is 2.
  treatment <- vapply(features$table[numeric], flat_number, 1, 5, "byte", 0)
  by_border <- vctrs::data_frame(
    column = rep(numeric, lengths(borders)),
    threshold = single_thresholds(as.double(unlist(borders))),
    missing_left = rep(treatment != 2, lengths(borders))
  )
  by_category <- lapply(flat_children(stored, catboost_fields[["one_hot"]]), function(table) {
    column <- which(features$is_category & features$index == flat_number(table, 0, "int", -1))
    hashes <- flat_vector(table, 1, "int")
    own <- catboost_hashes(levels(X[[column]]))
    vctrs::data_frame(
      column = column,
      threshold = NA_real_,
      missing_left = hashes %in% catboost_hashes(NA_character_),
      categories = lapply(hashes, function(hash) which(own %in% hash))
    )
  })
  vctrs::vec_rbind(by_border, !!!by_category)
}

# The model keeps only these, and no exported function gives them. The routine's numbers are
# singles that have the bits of the hashes.
catboost_hashes <- function(labels) {
  routine <- get0("CatBoostHashStrings_R", asNamespace("catboost"), inherits = FALSE)
  if (is.null(routine)) {
    native_decline("this version of catboost does not show how it hashes categories")
  }
  readBin(writeBin(.Call(dontCheck(routine), labels), raw(), 4), "integer", length(labels))
}

# The shapes of trees: each node's `tree` and children, and its position among the model's splits
# or among its leaves.

# Here each level has one split, and the first is the deepest.
symmetric_nodes <- function(depths) {
  counts <- as.integer(2^depths)
  tree <- rep.int(seq_along(depths), 2L * counts - 1L)
  node <- sequence(2L * counts - 1L)
  is_leaf <- node >= counts[tree]
  left <- replace(2L * node, is_leaf, NA)
  levels <- rep.int(0:max(depths), 2^(0:max(depths)))
  list(
    tree = tree,
    left = left,
    right = left + 1L,
    split = replace(cumsum(depths)[tree] - levels[node], is_leaf, NA),
    leaf = replace(cumsum(is_leaf), !is_leaf, NA)
  )
}

# Here a node has two `steps` to its children. A step of zero ends in the node's own leaf, so each
# tree's nodes are followed by as many leaves.
stepped_nodes <- function(sizes, steps, leaves) {
  tree <- rep.int(seq_along(sizes), sizes)
  node <- sequence(sizes)
  is_leaf <- colSums(steps) == 0
  child <- function(step) replace(node + ifelse(step == 0, sizes[tree], step), is_leaf, NA)
  none <- rep(NA, length(tree))
  leaves <- replace(leaves, steps[1, ] > 0 & steps[2, ] > 0, NA)
  nodes <- vctrs::data_frame(
    tree = c(tree, tree),
    left = c(child(steps[1, ]), none),
    right = c(child(steps[2, ]), none),
    split = c(replace(seq_along(tree), is_leaf, NA), none),
    leaf = c(leaves, leaves)
  )
  vctrs::vec_slice(nodes, order(nodes$tree))
}
