/* A controller's end of the scenario socket, version 1, for C and C++ on a little-endian machine.
 * Any failure prints its cause and exits. */
#ifndef HRC_LINK_H
#define HRC_LINK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define HRC_HELLO "hrc-scenario 1\n"
#define HRC_MOST 256

typedef struct {
    int count;
    char labels[HRC_MOST][80];
    double values[HRC_MOST];
} hrc_signals;

/* Inputs and outputs are in the patchbox's order. */
typedef struct {
    int socket;
    double period, time;
    hrc_signals parameters, inputs, outputs;
} hrc_link;

static inline void hrc_fail(const char *what, const char *detail) {
    fprintf(stderr, "%s %s\n", what, detail);
    exit(1);
}

static inline int hrc_read(hrc_link *link, void *data, size_t size) {
    return recv(link->socket, data, size, MSG_WAITALL) == (ssize_t)size;
}

static inline void hrc_write(hrc_link *link, const void *data, size_t size) {
    if (send(link->socket, data, size, MSG_NOSIGNAL) != (ssize_t)size)
        hrc_fail("The simulator", "has gone.");
}

static inline void hrc_line(hrc_link *link, char *line, size_t size) {
    size_t length = 0;
    do {
        if (length + 1 == size || !hrc_read(link, line + length, 1))
            hrc_fail("The greeting", "is cut off.");
    } while (line[length++] != '\n');
    line[length] = '\0';
}

static inline void hrc_add(hrc_signals *signals, const char *label, double value) {
    if (signals->count == HRC_MOST) hrc_fail("HRC_MOST leaves no room for", label);
    strcpy(signals->labels[signals->count], label);
    signals->values[signals->count++] = value;
}

/* To the socket that the environment's HRC_SOCKET names. */
static inline void hrc_connect(hrc_link *link) {
    const char *path = getenv("HRC_SOCKET");
    struct sockaddr_un address;
    char line[256], label[80];
    double value;
    memset(link, 0, sizeof *link);
    memset(&address, 0, sizeof address);
    if (!path || strlen(path) >= sizeof address.sun_path)
        hrc_fail("Set HRC_SOCKET", "to the path that 'hrc sim run --socket' was given.");
    address.sun_family = AF_UNIX;
    strcpy(address.sun_path, path);
    link->socket = socket(AF_UNIX, SOCK_STREAM, 0);
    if (connect(link->socket, (struct sockaddr *)&address, sizeof address))
        hrc_fail("No simulator waits at", path);
    hrc_line(link, line, sizeof line);
    if (strcmp(line, HRC_HELLO)) hrc_fail("The simulator speaks another version:", line);
    while (hrc_line(link, line, sizeof line), strcmp(line, "end\n")) {
        if (sscanf(line, "period %lf", &value) == 1) link->period = value;
        if (sscanf(line, "parameter %79s %lf", label, &value) == 2)
            hrc_add(&link->parameters, label, value);
        if (sscanf(line, "input %79s", label) == 1) hrc_add(&link->inputs, label, 0);
        if (sscanf(line, "output %79s", label) == 1) hrc_add(&link->outputs, label, 0);
    }
    hrc_write(link, HRC_HELLO, strlen(HRC_HELLO));
}

/* Where the value with this label is kept. */
static inline double *hrc_find(hrc_signals *signals, const char *label) {
    for (int i = 0; i < signals->count; i++)
        if (!strcmp(signals->labels[i], label)) return &signals->values[i];
    hrc_fail("The scenario does not give", label);
    return NULL;
}

/* Wait for the time and the outputs. Returns 0 when the run is over. */
static inline int hrc_receive(hrc_link *link) {
    unsigned char frame[9 + 8 * HRC_MOST];
    size_t size = 8 * (size_t)link->outputs.count;
    if (!hrc_read(link, frame, 9 + size)) return 0;
    memcpy(&link->time, frame + 1, 8);
    memcpy(link->outputs.values, frame + 9, size);
    return !frame[0];
}

/* Answer with the inputs. With `stop`, the run ends. */
static inline void hrc_send(hrc_link *link, int stop) {
    unsigned char frame[9 + 8 * HRC_MOST];
    size_t size = 8 * (size_t)link->inputs.count;
    frame[0] = stop != 0;
    memcpy(frame + 1, &link->time, 8);
    memcpy(frame + 9, link->inputs.values, size);
    hrc_write(link, frame, 9 + size);
}

#endif
