#' Group the columns that encode one factor
#'
#' Shuffling one dummy column alone makes rows with two levels at once, or none.
#' Shuffled together, a factor's columns score the factor. This is for models that
#' are given encoded columns: a formula or a workflow is scored on its factors anyway.
#'
#' Names alone do not say which columns belong together, so nothing is guessed:
#'
#' | `x` | Groups |
#' |---|---|
#' | A result of [stats::model.matrix()] | Each term that has a factor or several columns |
#' | A trained recipe or workflow | The columns that `step_dummy()` made from each factor |
#' | Other data, or column names | The columns of each of `variables` |
#'
#' An interaction's columns are a group of their own, and stay as they are when its
#' factor is shuffled. Subsetting a model matrix drops its record of the terms.
#'
#' @param x A model matrix, a trained recipe, a fitted workflow with a recipe, a data
#'   frame or a matrix, or column names.
#' @param variables The factors that were encoded. As names, each takes the columns
#'   that start with it and `sep`; if `x` has values, these must be 0 or 1, with at
#'   most one 1 in a row. As a data frame of the original factors, each takes the
#'   columns that are its name, `sep` and one of its levels. A column that fits two
#'   factors is an error.
#' @param sep The text between a factor's name and its level.
#' @return A named list of column names, for `features_groups`. Pass it through
#'   [with_other_features()] to score the remaining columns too.
#' @examples
#' X <- model.matrix(~ Species + Petal.Width, iris)[, -1]
#' groups <- one_hot_groups(X, "Species")
#' groups
#'
#' model <- lm(iris$Sepal.Length ~ ., data.frame(X))
#' pfi_importance(model, X, iris$Sepal.Length, features_groups = with_other_features(groups))
#'
#' one_hot_groups(model.matrix(~ wool + tension, warpbreaks))
#' @export
one_hot_groups <- function(x, variables = NULL, sep = "") {
  if (!rlang::is_string(sep)) {
    stop_argument("sep", "a string", sep)
  }
  is_recipe <- inherits(x, c("recipe", "workflow"))
  is_table <- is.data.frame(x) || is.matrix(x) || is_sparse(x)
  if (!is_recipe && !is_table && !(is.character(x) && !anyNA(x))) {
    stop_argument("x", "a data frame, a matrix, column names, a recipe or a workflow", x)
  }
  if (is_recipe && !is.null(variables)) {
    stop_argument("variables", "NULL for a recipe, which knows its factors", variables)
  }
  groups <- if (is_recipe) {
    dummy_groups(x)
  } else if (!is.null(variables)) {
    variable_groups(if (is_table) column_names(x) else x, variables, sep, if (is_table) x)
  } else if (!is.null(attr(x, "assign"))) {
    term_groups(x)
  } else {
    stop_pfi(
      "argument",
      "{.arg x} does not record which columns encode one factor.",
      i = "Give the factors' names, or a data frame of them, as {.arg variables}."
    )
  }
  if (length(groups) == 0) {
    stop_pfi("column", "{.arg x} has no columns that encode a factor.")
  }
  groups
}

# A model matrix records each column's term, but only the names of the factors.
term_groups <- function(x) {
  terms <- attr(x, "assign")
  groups <- unname(split(column_names(x)[terms > 0], terms[terms > 0]))
  factors <- as.character(names(attr(x, "contrasts")))
  quoted <- ifelse(make.names(factors) == factors, factors, paste0("`", factors, "`"))
  names <- vapply(groups, term_name, "", c(factors, quoted), c(factors, factors))
  is_encoded <- lengths(groups) > 1 | names != vapply(groups, `[`, "", 1)
  stats::setNames(groups[is_encoded], make.unique(names[is_encoded], sep = " "))
}

# A label for the term with these `columns`, in which `factors` appear as `prefixes`.
term_name <- function(columns, prefixes, factors) {
  parts <- strsplit(columns, "(?<!:):(?!:)", perl = TRUE)
  # A level may hold a colon too.
  parts <- if (length(unique(lengths(parts))) == 1) do.call(Map, c(c, parts)) else list(columns)
  labels <- lapply(parts, function(part) {
    fits <- which(vapply(prefixes, function(prefix) all(startsWith(part, prefix)), TRUE))
    if (length(fits) > 0) {
      factors[fits[which.max(nchar(prefixes[fits]))]]
    } else if (length(unique(part)) == 1) {
      part[1]
    } else {
      sub("[0-9]+$", "", part[1])
    }
  })
  paste(labels, collapse = ":")
}

dummy_groups <- function(x) {
  use_library("recipes")
  if (inherits(x, "workflow")) {
    use_library("workflows")
    x <- if (workflows::is_trained_workflow(x)) workflows::extract_mold(x)$blueprint$recipe
  }
  if (is.null(x) || !recipes::fully_trained(x)) {
    stop_pfi("argument", "{.arg x} must be a trained recipe, or a fitted workflow that has one.")
  }
  steps <- Filter(function(step) inherits(step, "step_dummy"), x$steps)
  groups <- do.call(c, lapply(steps, dummy_columns))
  # Later steps may have dropped some.
  Filter(length, lapply(groups, intersect, x$term_info$variable))
}

# The columns that a trained `step` makes from each factor, found by letting it encode them.
dummy_columns <- function(step) {
  lapply(rlang::set_names(names(step$levels)), function(name) {
    step$levels <- step$levels[name]
    levels <- attr(step$levels[[name]], "values")
    data <- stats::setNames(list(factor(levels[1], levels)), name)
    setdiff(
      names(recipes::bake(step, vctrs::new_data_frame(data, class = c("tbl_df", "tbl")))),
      name
    )
  })
}

# `data` holds the values of the `columns`, if they are known.
variable_groups <- function(columns, variables, sep, data) {
  groups <- if (is.data.frame(variables)) {
    level_groups(columns, Filter(is_categorical, frame_columns(variables)), sep)
  } else if (is.character(variables) && !anyNA(variables) && all(nzchar(variables))) {
    lapply(rlang::set_names(unique(variables)), function(name) {
      columns[startsWith(columns, paste0(name, sep)) & columns != name]
    })
  } else {
    stop_argument("variables", "the names of factors, or a data frame of them", variables)
  }
  absent <- names(groups)[lengths(groups) == 0]
  if (length(absent) > 0) {
    stop_pfi(
      "column",
      "{.arg x} has no column that encodes {.field {absent}} with {.arg sep} {.val {sep}}.",
      i = "{.arg x} has {.field {columns}}."
    )
  }
  members <- unlist(groups, use.names = FALSE)
  if (anyDuplicated(members)) {
    stop_pfi(
      "column",
      "Column {.field {members[anyDuplicated(members)]}} fits more than one of {.arg variables}.",
      i = if (is.character(variables)) levels_hint
    )
  }
  if (is.character(variables) && !is.null(data)) {
    Map(check_one_hot, groups, names(groups), list(data))
  }
  groups
}

levels_hint <- "Give a data frame of the original factors, so that their levels decide."

level_groups <- function(columns, factors, sep) {
  # data.frame() and recipes rewrite the names that they are given.
  plain <- make.names(columns)
  Map(
    function(name, values) {
      levels <- levels(values) %||% unique(values)
      columns[plain %in% make.names(paste0(name, sep, levels))]
    },
    names(factors),
    factors
  )
}

# A name may start like a factor's by chance.
check_one_hot <- function(columns, name, data) {
  ones <- 0
  for (position in match(columns, column_names(data))) {
    values <- column_values(data, position)
    is_flag <- (is.numeric(values) || is.logical(values)) && all(values %in% c(0, 1, NA))
    ones <- ones + if (is_flag) values %in% 1 else Inf
  }
  if (any(ones > 1)) {
    stop_pfi(
      "column",
      "{.field {columns}} start{?s/} like {.field {name}}, but {cli::qty(columns)}{?is/are} not
       one-hot.",
      i = levels_hint
    )
  }
}
