/* The STM32F407 registers that the firmware uses, with the names of ST's reference manual RM0090. */
#ifndef STM32F407_H
#define STM32F407_H

#include "stm32.h"

#define RCC_CR        REGISTER(0x40023800)
#define RCC_CR_HSION  (1U << 0)
#define RCC_CR_HSIRDY (1U << 1)
#define RCC_CR_HSEON  (1U << 16)
#define RCC_CR_HSERDY (1U << 17)
#define RCC_CR_PLLON  (1U << 24)
#define RCC_CR_PLLRDY (1U << 25)

/* The core runs at input / m * n / p, and the random number generator at input / m * n / q. */
#define RCC_PLLCFGR                     REGISTER(0x40023804)
#define RCC_PLLCFGR_FACTORS(m, n, p, q) ((m) | (n) << 6 | ((p) / 2 - 1) << 16 | (q) << 24)
#define RCC_PLLCFGR_SRC_HSE             (1U << 22)
#define RCC_PLLCFGR_RESERVED            (1U << 29) /* set at reset, and to be kept */

#define RCC_CFGR            REGISTER(0x40023808)
#define RCC_CFGR_SW         (3U << 0)
#define RCC_CFGR_SW_HSI     (0U << 0)
#define RCC_CFGR_SW_PLL     (2U << 0)
#define RCC_CFGR_SWS        (3U << 2)
#define RCC_CFGR_PPRE1_DIV2 (4U << 10)
#define RCC_CFGR_PPRE1_DIV4 (5U << 10)
#define RCC_CFGR_PPRE2_DIV2 (4U << 13)

#define RCC_AHB1ENR          REGISTER(0x40023830)
#define RCC_AHB1ENR_GPIOAEN  (1U << 0)
#define RCC_AHB2ENR          REGISTER(0x40023834)
#define RCC_AHB2ENR_RNGEN    (1U << 6)
#define RCC_APB1ENR          REGISTER(0x40023840)
#define RCC_APB1ENR_USART2EN (1U << 17)
#define RCC_APB1ENR_PWREN    (1U << 28)

#define FLASH_ACR         REGISTER(0x40023C00)
#define FLASH_ACR_LATENCY (7U << 0)
#define FLASH_ACR_PRFTEN  (1U << 8)
#define FLASH_ACR_ICEN    (1U << 9)
#define FLASH_ACR_DCEN    (1U << 10)

#define PWR_CR     REGISTER(0x40007000)
#define PWR_CR_VOS (1U << 14)

#define GPIOA          0x40020000
#define GPIO_AF_USART2 7U

#define USART2_SR    REGISTER(0x40004400)
#define USART_SR_TXE (1U << 7)
#define USART2_DR    REGISTER(0x40004404)
#define USART2_BRR   REGISTER(0x40004408)
#define USART2_CR1   REGISTER(0x4000440C)
#define USART_CR1_TE (1U << 3)
#define USART_CR1_UE (1U << 13)

#endif
