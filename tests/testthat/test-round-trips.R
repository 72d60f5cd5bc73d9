# Every model family, by every form in which a column comes back from a file. A cell is "clean" if
# it gives the result of the data that were written, and "refused" if an error names the column.
# It is "assumed" if the result differs, but says what it took the column for.

# Two classes that follow the signal, but that no model separates.
two_classes <- function(levels, ordered = FALSE) {
  function(signal) {
    factor(levels[1 + (signal + 3 * sin(7 * signal) > 6.5)], levels, ordered = ordered)
  }
}

outcome_types <- list(
  double = identity,
  integer = function(signal) as.integer(round(signal)),
  logical = function(signal) two_classes(1:2)(signal) == 2,
  factor = two_classes(c("stay", "churn")),
  digits = two_classes(c("2", "1")),
  ordered = two_classes(c("low", "high"), ordered = TRUE),
  character = function(signal) as.character(two_classes(c("stay", "churn"))(signal))
)

# The files are written once for all families.
written_case <- local({
  cases <- list()
  function(name, type) {
    key <- paste(name, type)
    if (is.null(cases[[key]])) {
      column <- if (name == "held") column_types[[type]] else identity
      outcome <- if (name == "outcome") outcome_types[[type]] else identity
      test <- held_data(column, outcome, seed = 2)
      forms <- returned_forms(test, name)
      cases[[key]] <<- list(train = held_data(column, outcome), test = test, forms = forms)
    }
    cases[[key]]
  }
})

# Whether the file left out something that is needed to read `values` as the `written` column.
is_lossy <- function(values, written) {
  if (inherits(written, "POSIXct")) {
    # Readers give UTC both for clock times and for instants, so only plain clock text is certain.
    return(!identical(as.character(values), format(written)) || inherits(values, "POSIXct"))
  }
  is_labelled_by_codes <- inherits(values, "haven_labelled") && all(levels(written) %in% 1:2)
  inherits(written, "difftime") || is_labelled_by_codes
}

# Whether `values` need no help from the model's record to equal the `written` column.
is_intact <- function(values, written) {
  inherits(values, setdiff(class(written), "ordered")[1]) &&
    identical(levels(values), levels(written)) &&
    identical(attr(values, "tzone"), attr(written, "tzone"))
}

cell_state <- function(result, clean, name) {
  named <- if (name == "outcome") "\\b(outcome|y)\\b" else name
  numbers <- function(result) c(result$importance, baseline_loss(result))
  if (inherits(result, "error")) {
    # A library's own error is not an answer, even if it happens to name the column.
    is_ours <- inherits(result, "pfi_error") && is.null(result$parent)
    if (is_ours && grepl(named, conditionMessage(result))) "refused" else conditionMessage(result)
  } else if (isTRUE(all.equal(numbers(result), numbers(clean), tolerance = 1e-6))) {
    "clean"
  } else if (any(grepl(paste0("^Assumed.*", name), capture_output_lines(print(result))))) {
    "assumed"
  } else {
    "silently wrong"
  }
}

expect_round_trips <- function(family, name, type) {
  case <- written_case(name, type)
  written <- case$test[[name]]
  routes <- scoring_routes(family$train(case$train), case$train)
  for (route in names(routes)) {
    score <- function(data) despite_baseline(suppressMessages(routes[[route]](data)))
    clean <- score(case$test)
    # A model that ignored the column would pass whatever happened to it.
    expect_true(clean$importance[clean$feature == "held"] != 0)
    is_forgotten <- name == "held" && route == "one call" && type %in% family$forgets
    for (trip in names(case$forms)) {
      values <- case$forms[[trip]][[name]]
      allowed <- if (is_forgotten && !is_intact(values, written)) {
        c("clean", "refused", "assumed")
      } else {
        c("clean", if (is_lossy(values, written)) "refused")
      }
      state <- cell_state(tryCatch(score(case$forms[[trip]]), error = identity), clean, name)
      expect(state %in% allowed, sprintf("%s as %s, by %s, %s: %s", name, type, trip, route, state))
    }
  }
}

for (label in names(model_families)) {
  test_that(paste(label, "gives the clean result for data from a file, or names the column"), {
    family <- model_families[[label]]
    needs("readr", "data.table", "readxl", "writexl", "haven", family$packages)
    for (type in family$columns) {
      expect_round_trips(family, "held", type)
    }
    for (type in family$outcomes) {
      expect_round_trips(family, "outcome", type)
    }
  })
}
