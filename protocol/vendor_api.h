/* The functions that the preload intercepts. These tables give it its exports, and tell the worker
 * which answers to record. */
#pragma once

#include "protocol/message.h"

enum role {
    ROLE_CREATE_PROGRAM,
    ROLE_ADD_NAME,
    ROLE_SET_FLOW_CALLBACK,
    ROLE_COMPILE,
    ROLE_LOWERED_NAME,
    ROLE_CREATE_SESSION,
    ROLE_ADD_DATA,
    ROLE_ADD_FILE,
    ROLE_COMPLETE,
    ROLE_DESTROY,
    /* These only read a finished result. */
    ROLE_GET_STATUS,
    ROLE_GET_SIZE,
    ROLE_GET_BYTES, /* as many as the function before it in the table gives */
};

/* X(name, role, argument) */
#define OUTPUT(X, name, argument) \
    X(Get##name##Size, GET_SIZE, argument) X(Get##name, GET_BYTES, argument)

#define PROGRAM_FUNCTIONS(X, argument)         \
    X(CreateProgram, CREATE_PROGRAM, argument) \
    X(DestroyProgram, DESTROY, argument)       \
    X(AddNameExpression, ADD_NAME, argument)   \
    X(CompileProgram, COMPILE, argument)       \
    X(GetLoweredName, LOWERED_NAME, argument)  \
    OUTPUT(X, ProgramLog, argument)

#define NVRTC_FUNCTIONS(X, argument)                \
    PROGRAM_FUNCTIONS(X, argument)                  \
    X(SetFlowCallback, SET_FLOW_CALLBACK, argument) \
    X(GetPCHCreateStatus, GET_STATUS, argument)     \
    X(GetPCHHeapSizeRequired, GET_SIZE, argument)   \
    OUTPUT(X, PTX, argument)                        \
    OUTPUT(X, CUBIN, argument)                      \
    OUTPUT(X, LTOIR, argument)                      \
    OUTPUT(X, NVVM, argument)                       \
    OUTPUT(X, OptiXIR, argument)                    \
    OUTPUT(X, TileIR, argument)

#define HIPRTC_FUNCTIONS(X, argument) \
    PROGRAM_FUNCTIONS(X, argument)    \
    OUTPUT(X, Code, argument)         \
    OUTPUT(X, Bitcode, argument)

#define NVJITLINK_FUNCTIONS(X, argument) \
    X(Create, CREATE_SESSION, argument)  \
    X(Destroy, DESTROY, argument)        \
    X(AddData, ADD_DATA, argument)       \
    X(AddFile, ADD_FILE, argument)       \
    X(Complete, COMPLETE, argument)      \
    OUTPUT(X, ErrorLog, argument)        \
    OUTPUT(X, InfoLog, argument)         \
    OUTPUT(X, LinkedCubin, argument)     \
    OUTPUT(X, LinkedPtx, argument)       \
    OUTPUT(X, LinkedLTOIR, argument)

enum { VENDOR_FUNCTION_LIMIT = 32 };
/* nvJitLink's types of input. */
enum { INPUT_CUBIN = 1, INPUT_PTX = 2, INPUT_LTO_IR = 3 };

/* The compiler that hiprtc loads, newest first. */
#define COMGR_FILE_NAMES STRINGS("libamd_comgr.so.4", "libamd_comgr.so.3", "libamd_comgr.so.2")

struct vendor_function {
    const char *name; /* without the prefix */
    enum role role;
};

struct vendor_api {
    Wire__Backend backend;
    const char *prefix;
    const struct vendor_function *functions; /* ends with a NULL name */
    /* Functions that neither take one of our handles nor change what a compile does. */
    const char *unrelated;
};

extern const struct vendor_api nvrtc_api;
extern const struct vendor_api hiprtc_api;
extern const struct vendor_api nvjitlink_api;

/* In a recorded log, this stands for the folder of the program's name. */
#define PROGRAM_FOLDER_MARK "\001"

bool vendor_api_is_log(const Wire__Answer *answer);
/* Also corrects each log's size, which is the answer before it. */
void vendor_api_replace_in_logs(struct arena *arena, const Wire__Result *result, const char *from,
                                const char *to);

/* Looks a function up with `find`, under nvJitLink's older names too. NULL if there is none. */
void *vendor_api_find(const struct vendor_api *api, void *library, const char *name,
                      void *(*find)(void *library, const char *symbol));
