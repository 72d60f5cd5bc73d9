# Folds affine stages of preprocessing into an additive model's coefficients.

# Moves the weight of each of the model's `columns` back through the `trace` of the `stages`, until
# it reaches the raw data or a column that is not affine. NULL if that gains nothing. Otherwise:
# * `description`: with a coefficient for each column reached, and then for each of `kept`.
# * `levels`, `positions`: where in the trace each column reached is.
# * `kept`: the model's columns that stay as they are.
fold_stages <- function(description, columns, stages, trace) {
  is_linear <- description$kind == "additive" && is.null(description[["terms"]])
  has_affine <- any(vapply(stages, `[[`, TRUE, "affine"))
  if (!is_linear || !has_affine || is_sparse(columns$table)) {
    return(NULL)
  }
  coefficients <- as.matrix(description$coefficients)
  moved <- movable_columns(columns, trace)
  if (length(moved) == 0 || nrow(coefficients) != length(columns$owners)) {
    return(NULL)
  }
  level <- length(stages) + 1
  front <- sum_weights(
    unlist(trace$links[[level]]$sources[unlist(columns$owners[moved])]),
    coefficients[moved, , drop = FALSE]
  )
  reached <- list()
  constant <- NULL
  while (level > 1) {
    link <- trace$links[[level - 1]]
    part <- function(kind) slice_weights(front, link$kinds[front$positions] == kind)
    reached[[level]] <- part("other")
    copies <- part("copy")
    affine <- part("affine")
    if (length(affine$positions) > 0) {
      affine <- pull_back(stages[[level - 1]], trace$tables[[level - 1]], link, affine)
      if (is.null(affine)) {
        return(NULL)
      }
      constant <- (constant %||% 0) + affine$constant
    }
    front <- sum_weights(
      c(unlist(link$sources[copies$positions]), affine$positions),
      rbind(copies$weights, affine$weights)
    )
    level <- level - 1
  }
  if (is.null(constant)) {
    return(NULL)
  }
  reached[[1]] <- front
  kept <- setdiff(seq_len(nrow(coefficients)), moved)
  weights <- c(lapply(reached, `[[`, "weights"), list(coefficients[kept, , drop = FALSE]))
  description$coefficients <- unname(do.call(rbind, weights))
  if (!is.null(description[["intercept"]])) {
    description$intercept <- description$intercept + constant
  }
  positions <- lapply(reached, `[[`, "positions")
  list(
    description = description,
    levels = rep(seq_along(positions), lengths(positions)),
    positions = unlist(positions),
    kept = kept
  )
}

# The model's columns that hold numbers just as the last stage gave them.
movable_columns <- function(columns, trace) {
  data <- trace$tables[[length(trace$tables)]]
  is_number <- trace$links[[length(trace$links)]]$kinds == "copy" & are_numbers(data)
  plain <- which(columns$direct & lengths(columns$owners) == 1 & lengths(columns$lookups) == 0)
  plain[is_number[unlist(columns$owners[plain])]]
}

are_numbers <- function(X) {
  is_number <- function(values) is.numeric(values) && is.null(dim(values))
  if (is.data.frame(X)) vapply(X, is_number, TRUE) else rep(is.numeric(X), ncol(X))
}

# Distinct `positions` of columns, and a matrix of `weights` with a row for each.
sum_weights <- function(positions, weights) {
  positions <- as.integer(positions)
  list(positions = unique(positions), weights = rowsum(weights, positions, reorder = FALSE))
}

slice_weights <- function(front, chosen) {
  list(positions = front$positions[chosen], weights = front$weights[chosen, , drop = FALSE])
}

# The weights on the columns of `before`, and the `constant`, that equal those of `front` on the
# affine columns that a `stage` makes of it. NULL if the stage does not take the probes.
pull_back <- function(stage, before, link, front) {
  sources <- link$sources[front$positions]
  inputs <- unique(unlist(sources))
  if (!all(are_numbers(before)[inputs])) {
    return(NULL)
  }
  # So long a step leaves nothing of the constant in the slope's last digit, and divides exactly.
  step <- 2^100
  # A row for each of `raised`: zeros, with the step in that input, or for NA in all of them.
  respond <- function(raised) {
    probes <- with_columns(take_rows(before, rep(1L, length(raised))), inputs, function(values, n) {
      step * (is.na(raised) | raised == n)
    })
    answers <- try_quietly(stage$process(probes))
    if (NROW(answers) != length(raised)) {
      return(matrix(NA_real_, length(raised), length(sources)))
    }
    do.call(cbind, columns_at(answers, front$positions))
  }
  if (all(lengths(sources) == 1)) {
    answers <- respond(c(0, NA))
    origin <- answers[1, ]
    inputs <- unlist(sources)
    weights <- (answers[2, ] - origin) / step * front$weights
  } else {
    weights <- NULL
    for (raised in split(seq_along(inputs), seq_along(inputs) %/% batch_size(before))) {
      answers <- respond(c(0, raised))
      origin <- answers[1, ]
      slopes <- (answers[-1, , drop = FALSE] - rep(origin, each = length(raised))) / step
      weights <- rbind(weights, slopes %*% front$weights)
    }
  }
  if (length(inputs) > 0 && all(is.finite(weights))) {
    list(positions = inputs, weights = weights, constant = drop(origin %*% front$weights))
  }
}

# The table of a `fold`, from the `tables` of its levels and the model's own `columns`, which are
# read only if some are kept.
folded_table <- function(fold, tables, columns, owners, ...) {
  table <- Map(
    function(level, position) column_values(tables[[level]], position),
    fold$levels,
    fold$positions
  )
  if (length(fold$kept) == 0) {
    return(new_table(table, owners, ...))
  }
  new_table(
    c(table, if (is.list(columns$table)) columns$table else list(columns$table)),
    owners,
    c(seq_along(table), length(table) + columns$positions[fold$kept]),
    lookups = c(vector("list", length(table)), columns$lookups[fold$kept]),
    absent = columns$absent,
    ...
  )
}
