# Rscript serve.R FILE FUNCTION REPLIES: applies the function to each sample on standard input.
# A request is three integers (the seed and two lengths), R code if the columns' kinds have changed,
# and the columns as doubles. A reply is doubles: the CPU seconds, two lengths and any numbers; then
# JSON. For plain numbers, which are the usual answer, the JSON holds only names that have changed.
local({
  arguments <- commandArgs(TRUE)
  requests <- file("stdin", "rb")
  replies <- file(arguments[3], "wb", raw = TRUE)
  options(warn = 1)

  quoted <- function(text) {
    text <- gsub("[[:cntrl:]]", " ", gsub('(["\\\\])', "\\\\\\1", enc2utf8(text)))
    paste0('"', text, '"')
  }
  joined <- function(parts) paste0("[", paste(parts, collapse = ","), "]")
  encode <- function(value) {
    if (is.list(value)) {
      parts <- vapply(value, encode, "")
    } else if (is.character(value) || is.factor(value)) {
      parts <- quoted(as.character(value))
    } else {
      parts <- sprintf("%.17g", as.double(value))
      odd <- !is.finite(value)
      parts[odd] <- ifelse(is.na(value[odd]), "NaN", ifelse(value[odd] > 0, "Infinity", "-Infinity"))
    }
    if (is.null(names(value))) return(joined(parts))
    paste0('{"names":', joined(quoted(names(value))), ',"values":', joined(parts), "}")
  }
  reply <- function(kind, content, seconds = 0, numbers = NULL) {
    text <- if (kind == "numbers" && is.null(content)) raw() else charToRaw(sprintf('["%s",%s]', kind, content))
    writeBin(c(seconds, length(numbers), length(text), numbers), replies)
    if (length(text)) writeBin(text, replies)
    flush(replies)
  }
  failure <- function(error) {
    call <- conditionCall(error)
    where <- if (is.null(call)) "" else paste0(" in ", deparse(call, nlines = 1))
    quoted(paste0("Error", where, ": ", conditionMessage(error)))
  }
  cpu <- function() sum(unclass(proc.time())[-3L], na.rm = TRUE)  # with that of child processes

  # Files that are sourced by a computed name must be reported, since no hash holds them.
  sourced <- character()
  attach(name = "copula-lib", warn.conflicts = FALSE, list(source = function(file, local = FALSE, ...) {
    if (is.character(file)) sourced <<- union(sourced, normalizePath(file))
    base::source(file, local = if (isTRUE(local)) parent.frame() else local, ...)
  }))
  tryCatch({
    base::source(arguments[1], encoding = "UTF-8")
    if (!exists(arguments[2], globalenv(), inherits = FALSE)) stop("it has no function ", arguments[2], call. = FALSE)
    reply("value", "[]")
  }, error = function(error) reply("error", failure(error)))
  fit <- get0(arguments[2], globalenv())

  report_loaded <- function() {
    names <- setdiff(loadedNamespaces(), rownames(installed.packages(.Library, priority = "base")))
    versions <- vapply(names, function(name) getNamespaceVersion(name)[[1]], "", USE.NAMES = FALSE)
    reply("value", encode(list(c("R", sprintf("R %s", names)), c(as.character(getRversion()), versions), sourced)))
  }
  layout <- last_names <- began <- NULL
  frame <- list2env(list(fit = fit), parent = globalenv())

  # Returns when the requests end. An error ends it too, which spares a handler for each call.
  serve <- function() while (length(header <- readBin(requests, "integer", 3L)) == 3L) {
    if (header[3L] < 0L) return(report_loaded())
    if (header[2L] > 0L) {
      code <- rawToChar(readBin(requests, "raw", header[2L]))
      Encoding(code) <- "UTF-8"
      layout <<- eval(parse(text = code, encoding = "UTF-8"), baseenv())
      layout$call <<- as.call(c(quote(fit), quote(sample), layout$options))
    }
    sample <- layout$columns
    rows <- header[3L] %/% length(sample)
    for (k in seq_along(sample)) {
      values <- readBin(requests, "double", rows)
      if (anyNA(values)) values[is.na(values)] <- NA
      sample[[k]] <- sample[[k]](values)
    }
    attributes(sample) <- list(names = names(sample), class = "data.frame", row.names = c(NA, -rows))
    frame$sample <- sample
    set.seed(header[1L])
    began <<- cpu()
    value <- eval(layout$call, frame)
    seconds <- cpu() - began
    if (!is.numeric(value) || is.object(value)) {
      reply("value", encode(value), seconds)
    } else {
      changed <- !identical(names(value), last_names)
      last_names <<- names(value)
      reply("numbers", if (changed) encode(last_names), seconds, as.double(value))
    }
  }
  serve <- compiler::cmpfun(serve)
  while (inherits(error <- tryCatch(serve(), error = identity), "error")) {
    reply("error", failure(error), cpu() - began)
  }
})
