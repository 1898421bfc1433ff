#pragma once

struct pair {
    float x, y;
};

typedef struct {
    double weight;
    char tag;
    struct pair corners[3];
} box;
