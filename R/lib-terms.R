# Turns sums of products of variables into the columns and terms of `native_additive()`.
#
# A variable is a list of its `values`, the `expression` that they follow, and a `key` that is the
# same wherever it appears. It stands for one function if its values are numbers, one for each
# column of a matrix, or one indicator for each level of a factor.

new_variable <- function(values, expression, key = deparse1(expression)) {
  list(values = values, expression = expression, key = key)
}

variable_width <- function(values) {
  if (is.factor(values)) nlevels(values) else NCOL(values)
}

# A variable for each column of a dense table.
table_variables <- function(X) {
  if (is_sparse(X)) {
    native_decline("its data are sparse")
  }
  Map(new_variable, columns_at(X, seq_len(ncol(X))), rlang::syms(column_names(X)))
}

variable_columns <- function(variables, ...) {
  part <- function(name) lapply(unname(variables), `[[`, name)
  native_columns(part("values"), part("expression"), ...)
}

# `%*%` without BLAS, whose threads would go on spinning while ours work.
serial_product <- function(left, right) {
  withr::local_options(matprod = "internal")
  left %*% right
}

# Returns `add(variables, effects)`, and `finish(...)`, which passes `...` to `native_additive()`.
# `effects` has a column for each score, and a row for each product of one function from each
# variable, with the first variable's changing fastest.
term_collector <- function() {
  values <- expressions <- lookups <- terms <- coefficients <- known <- list()

  # The positions of new columns that hold the variable's functions times `weights`.
  add_columns <- function(variable, weights = NULL) {
    own <- variable$values
    count <- if (is.null(weights)) variable_width(own) else ncol(weights)
    at <- length(values) + seq_len(count)
    if (is.factor(own)) {
      values[at] <<- list(own)
      lookups[at] <<- columns_at(weights %||% diag(count), seq_len(count))
    } else {
      own <- if (is.null(weights)) own else serial_product(unclass(own), weights)
      values[at] <<- if (is.matrix(own)) columns_at(unclass(own), seq_len(count)) else list(own)
      lookups[at] <<- list(NULL)
    }
    # A matrix's columns are no longer the variable's own values.
    expressions[at] <<- list(
      if (is.matrix(own)) call("(", variable$expression) else variable$expression
    )
    at
  }
  plain_columns <- function(variable) {
    known[[variable$key]] <<- known[[variable$key]] %||% add_columns(variable)
  }

  add <- function(variables, effects) {
    widths <- vapply(variables, function(variable) variable_width(variable$values), numeric(1))
    if (all(widths == 1)) {
      terms[[length(terms) + 1]] <<- list(vapply(variables, plain_columns, 1, USE.NAMES = FALSE))
      coefficients[[length(terms)]] <<- effects
      return(invisible())
    }
    # The effects are folded into the widest variable, which leaves the fewest terms.
    widest <- which.max(widths)
    scores <- ncol(effects)
    order <- c(widest, seq_along(widths)[-widest], length(widths) + 1)
    weights <- matrix(aperm(array(effects, c(widths, scores)), order), widths[widest])
    others <- lapply(variables[-widest], plain_columns)
    folded <- add_columns(variables[[widest]], weights)
    repeats <- cumprod(c(1, widths[-widest]))[seq_along(others)]
    others <- Map(rep, others, each = repeats, length.out = length(folded))
    terms[[length(terms) + 1]] <<- do.call(Map, c(list(c, folded), unname(others)))
    coefficients[[length(terms)]] <<- diag(scores)[
      rep(seq_len(scores), each = length(folded) / scores),
      ,
      drop = FALSE
    ]
  }

  finish <- function(link, ..., elsewhere = NULL) {
    if (length(terms) == 0) {
      native_decline("the model has no terms")
    }
    terms <- do.call(c, terms)
    is_plain <- identical(as.double(unlist(terms)), as.double(seq_along(terms)))
    native_additive(
      do.call(rbind, coefficients),
      native_columns(values, expressions, lookups = lookups, elsewhere = elsewhere),
      link,
      terms = if (!is_plain) terms,
      ...
    )
  }
  list(add = add, finish = finish)
}
