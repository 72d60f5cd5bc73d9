test_that("DESCRIPTION states the oldest version of each library", {
  description <- system.file("DESCRIPTION", package = "pfi")
  # A built package has the field wrapped anew.
  entries <- trimws(strsplit(gsub("\\s+", " ", read.dcf(description, "Suggests")), ",")[[1]])
  stated <- entries[match(names(oldest_versions), sub(" .*", "", entries))]
  expect_identical(stated, paste0(names(oldest_versions), " (>= ", oldest_versions, ")"))
})

local_oldest <- function(package, version, frame = parent.frame()) {
  local_mocked_bindings(
    oldest_versions = replace(oldest_versions, package, version),
    .package = "pfi",
    .env = frame
  )
}

test_that("an older library is refused by name, and a `method` function still works", {
  needs("rpart")
  data <- mixed_data()
  model <- rpart::rpart(y ~ a + b, data)
  score <- function(...) pfi_importance(model, data[c("a", "b")], data$y, ..., random_state = 1)
  expected <- score()
  local_oldest("rpart", "99.1.2")
  error <- expect_error(score(), "rpart 99.1.2 or later", fixed = TRUE, class = "pfi_error_version")
  expect_match(conditionMessage(error), getNamespaceVersion("rpart"), fixed = TRUE)
  result <- score(method = function(estimator, X) predict(estimator, X))
  expect_equal(result$importance, expected$importance)
})

test_that("the oldest version itself is accepted, though it is written with a dash", {
  needs("nnet")
  installed <- utils::packageVersion("nnet")
  local_oldest("nnet", format(installed))
  expect_identical(use_library("nnet"), "nnet")
  local_oldest("nnet", paste0(installed, ".1"))
  expect_error(use_library("nnet"), class = "pfi_error_version")
})
