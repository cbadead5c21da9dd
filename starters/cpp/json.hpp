// Just enough JSON for the referee's messages. It trusts the text to be well formed.
#pragma once

#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

struct Json {
    double number = 0;        // true is 1, and false and null are 0
    std::string text;
    std::vector<Json> items;  // of an array or an object
    std::string key;          // its own name, within an object

    static Json parse(const char* source) { return read(source); }

    // An object's member, or nullptr.
    const Json* find(const char* name) const {
        for (const Json& item : items)
            if (item.key == name) return &item;
        return nullptr;
    }

    // An object's member. One that is missing reads as null.
    const Json& operator[](const char* name) const {
        static const Json null;
        const Json* found = find(name);
        return found ? *found : null;
    }

    // Whether an array holds this string.
    bool contains(const std::string& wanted) const {
        for (const Json& item : items)
            if (item.text == wanted) return true;
        return false;
    }

private:
    static char peek(const char*& at) { return *(at += std::strspn(at, " \t\r\n,:")); }

    static Json read(const char*& at) {
        Json value;
        if (char first = peek(at); first == '"') {
            value.text = read_text(at);
        } else if (first == '[' || first == '{') {
            for (++at; !std::strchr("]}", peek(at));) {
                std::string key = first == '{' ? read_text(at) : "";
                value.items.emplace_back(read(at)).key = key;
            }
            ++at;
        } else {
            value.number = first == 't' ? 1 : std::strtod(at, nullptr);
            at += std::strcspn(at, ",]}");
        }
        return value;
    }

    // A \u escape stays as it is written. Only an option that is not ASCII has one.
    static std::string read_text(const char*& at) {
        static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
        std::string text;
        for (++at; *at != '"'; ++at)
            text += *at == '\\' && at[1] != 'u' ? meanings[std::strchr(letters, *++at) - letters] : *at;
        ++at;
        return text;
    }
};
