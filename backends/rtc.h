/* What NVRTC and hiprtc have in common: hiprtc copies NVRTC's interface. */
#pragma once

#include "backends/backend.h"

struct rtc {
    const struct vendor_api *api;
    void *library;
    int major, minor;
};

enum { RTC_SUCCESS = 0, RTC_INVALID_OPTION = 5, RTC_COMPILATION = 6 };

struct rtc_run {
    const char *program_name;
    const char *text;
    string_list options;
    const char *output_name; /* as in nvrtcGetCUBIN; NULL for none */

    /* For a replay: its headers, and with a transcript also its name expressions and callback. */
    const Wire__Job *job;
    struct transcript *transcript;

    int status;
    const char *log;
    blob output;
};

/* Returns NULL, or which function the library lacks. */
const char *rtc_attach(struct arena *arena, struct rtc *rtc);
/* An output of a program or a link, such as "PTX". Empty if there is none. */
blob rtc_fetch(struct arena *arena, const struct rtc *rtc, void *handle, const char *name);
/* Returns whether it succeeded. Sets the build's `trouble`, but leaves its log to the caller. */
bool rtc_run(const struct rtc *rtc, struct build *build, struct rtc_run *run);
/* A run of an intercepted call. Without a transcript it is for the preprocessor, and has the name
 * expressions as more lines of source. */
struct rtc_run rtc_replay_run(struct arena *arena, const Wire__Job *job, const char *name,
                              struct transcript *transcript);
/* Makes a C source look like C to its own #if lines. */
const char *rtc_source_text(struct arena *arena, const struct source *source);
/* Cuts `text` in two after the vendor's built-in header, whose name ends as given. */
void rtc_split_vendor_header(struct arena *arena, char *text, const char *header_name,
                             struct preprocessed *ret);
